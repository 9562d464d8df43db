folder_library(write LINK profile ZLIB::ZLIB)
embed_text(write svg_script svg_script.js)

set(viewer "${PROJECT_SOURCE_DIR}/FlameGraph-bridge/viewer")
file(GLOB viewer_modules CONFIGURE_DEPENDS "${viewer}/*.js")
list(REMOVE_ITEM viewer_modules "${viewer}/main.js")
embed_text(write viewer_script ${viewer_modules} "${viewer}/main.js")
embed_text(write viewer_style "${viewer}/page.css" "${viewer}/views.css")
embed_text(write viewer_page "${viewer}/page.html")
