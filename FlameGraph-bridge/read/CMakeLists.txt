folder_library(read LINK profile ZLIB::ZLIB)
