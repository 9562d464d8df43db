folder_library(write LINK profile ZLIB::ZLIB)
embed_text(write svg_script svg_script.js)
