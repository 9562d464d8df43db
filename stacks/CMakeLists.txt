folder_library(read LINK profile perf_data symbols jit unwind ZLIB::ZLIB dw elf)
