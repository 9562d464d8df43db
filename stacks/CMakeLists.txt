folder_library(stacks LINK profile attach dw elf UNITS unwind symbols)
