folder_library(formats LINK stacks z zstd UNITS hprof jfr perf_data pprof svg)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  # g++ notes at length that versions before 10.1 passed a pair of floats differently.
  target_compile_options(formats PRIVATE -Wno-psabi)
endif()

set(shell "${PROJECT_SOURCE_DIR}/FlameGraph-bridge/viewer/shell")
embed_text(formats svg_script "${shell}/names.js" svg/script.js)
file(GLOB shell_modules CONFIGURE_DEPENDS "${shell}/*.js")
embed_text(formats shell_script ${shell_modules})
embed_text(formats shell_style "${shell}/page.css" "${shell}/views.css")
embed_text(formats shell_page "${shell}/page.html")
embed_page(formats profile)
