folder_library(unwind LINK hotspot dw elf)
