add_library(heap_sampling_holder MODULE "${CMAKE_CURRENT_LIST_DIR}/holder/heap_sampling_holder.cpp")
target_include_directories(heap_sampling_holder SYSTEM PRIVATE ${JAVA_INCLUDE_PATH} ${JAVA_INCLUDE_PATH2})
set_target_properties(heap_sampling_holder PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(${program} heap_sampling_holder)
