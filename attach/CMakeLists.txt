folder_library(attach LINK hotspot jit os embedded_libperfmap EXCLUDE launcher.cpp)

add_executable(perf-java-map launcher.cpp)
target_link_libraries(perf-java-map PRIVATE attach version)
# It runs for a few milliseconds, and at a fixed address it has nothing to relocate first.
static_program(perf-java-map -static)
