# perf-java and perf-java-map here only stand in for the built programs, in a checkout.
file(GLOB scripts CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *)
list(FILTER scripts EXCLUDE REGEX "^(CMake.*|Makefile|.*\\.cmake|perf-java|perf-java-map)$")
foreach(script IN LISTS scripts)
  configure_file(${script} "${CMAKE_RUNTIME_OUTPUT_DIRECTORY}/${script}" COPYONLY)
endforeach()
install(PROGRAMS ${scripts} DESTINATION bin)
