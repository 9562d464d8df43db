# The library `version`, whose one file is written again when the commit changes.
#
# Each build also runs this file as a script. In an archive without .git, git has filled in `exported`.
if(NOT CMAKE_SCRIPT_MODE_FILE)
  set(VERSION "${PROJECT_VERSION}")
  set(OUTPUT "${PROJECT_BINARY_DIR}/version.cpp")
  add_custom_target(check_version
    COMMAND "${CMAKE_COMMAND}" "-DVERSION=${VERSION}" "-DOUTPUT=${OUTPUT}" -P "${CMAKE_CURRENT_LIST_FILE}"
    BYPRODUCTS "${OUTPUT}"
    VERBATIM)
  add_library(version STATIC "${OUTPUT}")
  add_dependencies(version check_version)
endif()

set(exported "$Format:%h$")
set(commit "")
if(exported MATCHES "^[0-9a-f]+$")
  set(commit "${exported}")
else()
  execute_process(COMMAND git "--git-dir=${CMAKE_CURRENT_LIST_DIR}/../.git" rev-parse --short=12 HEAD
    OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
endif()
if(commit STREQUAL "")
  set(commit unknown)
endif()
file(CONFIGURE OUTPUT "${OUTPUT}" CONTENT
  "#include \"os/version.h\"\nconst char* const perf_java::version_line = \"perf-java ${VERSION} (commit ${commit})\";\n")
