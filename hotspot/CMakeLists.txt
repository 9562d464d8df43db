folder_library(hotspot LINK jit os)
