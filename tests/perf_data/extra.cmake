# Two builds of one library, which differ in their build id and in the name of a function.
foreach(build 1 2)
  add_library(symbols_${build} MODULE "${CMAKE_CURRENT_LIST_DIR}/library/library.cpp")
  target_compile_definitions(symbols_${build} PRIVATE "HIDDEN=hidden_in_build_${build}")
  target_link_options(symbols_${build} PRIVATE "-Wl,--build-id=0xabcdef0${build}")
  set_target_properties(symbols_${build} PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  add_dependencies(${program} symbols_${build})
endforeach()
add_dependencies(${program} perf-java)
