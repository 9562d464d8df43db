# Each NAME_fuzz.cpp is one libFuzzer program. `./dev fuzz NAME` builds and runs it.
get_property(libraries GLOBAL PROPERTY folder_libraries)
file(GLOB fuzzers CONFIGURE_DEPENDS *_fuzz.cpp)
foreach(source IN LISTS fuzzers)
  get_filename_component(program "${source}" NAME_WE)
  add_executable(${program} "${source}")
  target_link_libraries(${program} PRIVATE ${libraries} -fsanitize=fuzzer)
endforeach()
