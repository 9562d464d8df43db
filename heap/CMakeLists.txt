folder_library(heap LINK formats ZLIB::ZLIB UNITS findings output)
