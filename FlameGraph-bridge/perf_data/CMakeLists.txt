find_library(ZSTD_LIBRARY zstd REQUIRED)
folder_library(perf_data LINK os ${ZSTD_LIBRARY})
