find_package(GTest REQUIRED)
find_package(Java REQUIRED COMPONENTS Development)
include(GoogleTest)
include(../cmake/browser_test.cmake)

# Compiling is most of a test run's time, and the product's libraries are optimised already.
add_compile_options(-O0)

# Those in workloads/uncompiled/ need a newer JDK or a library, and are run from their source.
file(GLOB workloads CONFIGURE_DEPENDS workloads/*.java)
set(workload_classes "${CMAKE_CURRENT_BINARY_DIR}/classes")
add_custom_command(
  OUTPUT classes.stamp
  COMMAND "${Java_JAVAC_EXECUTABLE}" -g -parameters -encoding UTF-8 -source 8 -target 8 -Xlint:-options -d "${workload_classes}" ${workloads}
  COMMAND "${CMAKE_COMMAND}" -E touch classes.stamp
  DEPENDS ${workloads}
  VERBATIM)
add_custom_command(
  OUTPUT redefined.jar
  COMMAND "${Java_JAR_EXECUTABLE}" cfm redefined.jar "${CMAKE_CURRENT_SOURCE_DIR}/workloads/Redefined.mf" -C "${workload_classes}" Redefined.class -C "${workload_classes}" "Redefined$Work.class"
  DEPENDS classes.stamp workloads/Redefined.mf
  VERBATIM)
add_custom_target(workloads DEPENDS classes.stamp redefined.jar)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(test_support STATIC ${support_sources})
target_link_libraries(test_support PUBLIC os GTest::gmock)
set_source_files_properties(support/places.cpp PROPERTIES COMPILE_DEFINITIONS
  "SOURCE_FOLDER=\"${PROJECT_SOURCE_DIR}\";BUILD_FOLDER=\"${PROJECT_BINARY_DIR}\";CROSS_BUILT=$<BOOL:${CMAKE_CROSSCOMPILING}>")
add_dependencies(test_support workloads)

# Each folder with *_test.cpp files makes one program, such as jit_tests. Its extra.cmake, if any, adds what
# else it needs. Tests of end_to_end/ run real JVMs and perf; the others are labelled unit.
get_property(libraries GLOBAL PROPERTY folder_libraries)
file(GLOB_RECURSE test_files CONFIGURE_DEPENDS RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" *_test.cpp)
list(TRANSFORM test_files REPLACE "/[^/]*$" "" OUTPUT_VARIABLE test_folders)
list(REMOVE_DUPLICATES test_folders)
add_custom_target(unit_tests DEPENDS perf-java)
foreach(folder IN LISTS test_folders)
  string(REPLACE "/" "_" program "${folder}_tests")
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*.cpp)
  add_executable(${program} ${sources})
  set_target_properties(${program} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}")
  target_link_libraries(${program} PRIVATE test_support ${libraries} GTest::gmock_main rapidcheck)
  string(REGEX MATCH "^end_to_end" label "${folder}")
  if(NOT label)
    set(label unit)
    add_dependencies(unit_tests ${program})
  endif()
  gtest_discover_tests(${program} DISCOVERY_MODE PRE_TEST DISCOVERY_TIMEOUT 60 NO_PRETTY_VALUES
    PROPERTIES LABELS ${label} TIMEOUT 300 ENVIRONMENT "RC_PARAMS=seed=1")
  include(${folder}/extra.cmake OPTIONAL)
endforeach()

add_subdirectory(soak)
