folder_library(profile LINK os re2)
