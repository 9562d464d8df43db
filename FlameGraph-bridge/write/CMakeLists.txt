folder_library(write LINK profile ZLIB::ZLIB)
