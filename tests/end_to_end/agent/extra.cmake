add_library(slow_service_thread MODULE "${CMAKE_CURRENT_LIST_DIR}/preload/slow_service_thread.cpp")
set_target_properties(slow_service_thread PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(${program} slow_service_thread)
