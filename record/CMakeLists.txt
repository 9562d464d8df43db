folder_library(record LINK formats)
