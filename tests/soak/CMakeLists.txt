add_executable(perf-java-soak EXCLUDE_FROM_ALL soak.cpp)
set_target_properties(perf-java-soak PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
target_link_libraries(perf-java-soak PRIVATE test_support attach)
