folder_library(profile LINK os)
