# embed_text(TARGET NAME FILE...)
#
# Gives TARGET the header "generated/NAME.h", which holds the files' text as `std::string_view embedded::NAME`.
#
# ES modules become one script: their `import` statements and `export` keywords go. So their top-level names
# must differ, and the module that starts the work must come last.
#
# The header is written while configuring, so that linters find it in a tree that was never built.
function(embed_text target name)
  set(text "")
  foreach(file IN LISTS ARGN)
    file(READ "${file}" content)
    if(file MATCHES "\\.js$")
      string(REGEX REPLACE "\nimport [^;]*;" "" content "\n${content}")
      string(REPLACE "\nexport " "\n" content "${content}")
    endif()
    string(APPEND text "${content}")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${ARGN})

  string(LENGTH "${text}" length)
  file(CONFIGURE OUTPUT "${PROJECT_BINARY_DIR}/generated/${name}.h" @ONLY CONTENT [[
#pragma once

#include <string_view>

namespace perf_java::embedded {

inline constexpr std::string_view @name@{R"embedded(@text@)embedded", @length@};

}  // namespace perf_java::embedded
]])
  target_include_directories(${target} PRIVATE "${PROJECT_BINARY_DIR}")
endfunction()

# embed_page(TARGET NAME)
#
# Embeds the folder NAME of the viewer as NAME_body, NAME_help, NAME_style and NAME_script, for a `PageParts`.
function(embed_page target name)
  set(folder "${PROJECT_SOURCE_DIR}/FlameGraph-bridge/viewer/${name}")
  file(GLOB modules CONFIGURE_DEPENDS "${folder}/*.js")
  list(REMOVE_ITEM modules "${folder}/main.js")
  embed_text(${target} ${name}_script ${modules} "${folder}/main.js")
  embed_text(${target} ${name}_style "${folder}/page.css")
  embed_text(${target} ${name}_body "${folder}/body.html")
  embed_text(${target} ${name}_help "${folder}/help.html")
endfunction()
