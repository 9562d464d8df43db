folder_library(heap LINK attach formats ZLIB::ZLIB UNITS findings live output)
