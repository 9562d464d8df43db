folder_library(attach LINK hotspot jit os EXCLUDE launcher.cpp)

add_executable(perf-java-map launcher.cpp)
target_link_libraries(perf-java-map PRIVATE attach version)
# The sanitizers' libraries cannot be linked statically.
if(NOT PERF_JAVA_SANITIZE)
  target_link_options(perf-java-map PRIVATE -static)
endif()
install(TARGETS perf-java-map DESTINATION bin)
