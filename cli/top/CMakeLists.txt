folder_library(top LINK formats)
