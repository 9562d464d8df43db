folder_library(hotspot LINK protocol os)
