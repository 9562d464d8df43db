folder_library(read LINK profile ZLIB::ZLIB dw elf)
