add_library(call_graph MODULE "${CMAKE_CURRENT_LIST_DIR}/jni/call_graph.cpp")
target_include_directories(call_graph SYSTEM PRIVATE ${JAVA_INCLUDE_PATH} ${JAVA_INCLUDE_PATH2})
target_compile_options(call_graph PRIVATE -O2 -fomit-frame-pointer -fno-optimize-sibling-calls)
set_target_properties(call_graph PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(${program} call_graph)

add_executable(without_call "${CMAKE_CURRENT_LIST_DIR}/confined/without_call.cpp")
add_library(undumpable MODULE "${CMAKE_CURRENT_LIST_DIR}/confined/undumpable.cpp")
set_target_properties(without_call undumpable PROPERTIES
  RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(${program} without_call undumpable)

add_library(relaunch MODULE "${CMAKE_CURRENT_LIST_DIR}/jni/relaunch.cpp")
target_include_directories(relaunch SYSTEM PRIVATE ${JAVA_INCLUDE_PATH} ${JAVA_INCLUDE_PATH2})
set_target_properties(relaunch PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(${program} relaunch)

add_library(no_return MODULE "${CMAKE_CURRENT_LIST_DIR}/jni/no_return.cpp")
target_compile_options(no_return PRIVATE -O1 -fno-function-sections)
set_target_properties(no_return PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(${program} no_return)

add_library(signals MODULE "${CMAKE_CURRENT_LIST_DIR}/jni/signals.cpp")
set_target_properties(signals PROPERTIES LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
add_dependencies(${program} signals)

add_library(plugin_host MODULE "${CMAKE_CURRENT_LIST_DIR}/jni/plugin_host.cpp")
add_library(large_plugin MODULE "${CMAKE_CURRENT_LIST_DIR}/jni/plugin.cpp")
add_library(small_plugin MODULE "${CMAKE_CURRENT_LIST_DIR}/jni/plugin.cpp")
add_executable(second_thread "${CMAKE_CURRENT_LIST_DIR}/jni/second_thread.cpp")
target_compile_definitions(large_plugin PRIVATE PLUGIN=large_plugin FRAME_BYTES=512)
target_compile_definitions(small_plugin PRIVATE PLUGIN=small_plugin FRAME_BYTES=8)
foreach(target plugin_host large_plugin small_plugin second_thread)
  target_include_directories(${target} SYSTEM PRIVATE ${JAVA_INCLUDE_PATH} ${JAVA_INCLUDE_PATH2})
  target_compile_options(${target} PRIVATE -O1 -fomit-frame-pointer)
  set_target_properties(${target} PROPERTIES
    RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}" LIBRARY_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  add_dependencies(${program} ${target})
endforeach()

set_property(DIRECTORY APPEND PROPERTY TEST_INCLUDE_FILES "${CMAKE_CURRENT_LIST_DIR}/alone.cmake")
