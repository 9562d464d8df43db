# Each NAME_fuzz.cpp is one libFuzzer program. `./dev fuzz NAME` builds and runs it.
get_property(libraries GLOBAL PROPERTY folder_libraries)
file(GLOB fuzzers CONFIGURE_DEPENDS *_fuzz.cpp)
add_custom_target(fuzzers)
foreach(source IN LISTS fuzzers)
  get_filename_component(program "${source}" NAME_WE)
  add_executable(${program} "${source}")
  target_link_libraries(${program} PRIVATE ${libraries} -fsanitize=fuzzer)
    add_dependencies(fuzzers ${program})
endforeach()

# The agent is no library that a program can link.
file(GLOB rewriter CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/agent/bytecode/*.cpp")
target_sources(bytecode_fuzz PRIVATE ${rewriter})
