folder_library(profile LINK protocol os re2)
