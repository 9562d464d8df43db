add_executable(libjvm_host "${CMAKE_CURRENT_LIST_DIR}/libjvm_host/main.cpp")
set_target_properties(libjvm_host PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(${program} libjvm_host)
