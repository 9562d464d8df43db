folder_library(symbols LINK perf_data jit profile elf Threads::Threads)
