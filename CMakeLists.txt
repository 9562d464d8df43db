cmake_minimum_required(VERSION 3.25)
project(perf-java VERSION 0.1.0 LANGUAGES CXX)

option(PERF_JAVA_TESTS "Build the tests and the benchmarks" OFF)
option(PERF_JAVA_SANITIZE "Build with ASan and UBSan, and add the libFuzzer targets (needs clang)" OFF)

if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 0)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/out")
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/out")
add_compile_options(-Wall -Wextra -Wno-missing-field-initializers -ffunction-sections -fdata-sections)
# g++ 12 warns falsely inside std::string (GCC bug 105329).
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-restrict>)
# In a unity build it takes each source file for a header.
add_compile_options($<$<CXX_COMPILER_ID:GNU>:-Wno-subobject-linkage>)
# clang warns about the inside of libstdc++ 12's std::stable_sort.
add_compile_options($<$<CXX_COMPILER_ID:Clang>:-Wno-deprecated-declarations>)
add_link_options(-Wl,--gc-sections)
include_directories("${PROJECT_SOURCE_DIR}" "${PROJECT_SOURCE_DIR}/FlameGraph-bridge")

set(Boost_USE_STATIC_LIBS ON)
find_package(Boost REQUIRED COMPONENTS program_options)
find_package(fmt REQUIRED)
find_package(Threads REQUIRED)
find_package(ZLIB REQUIRED)

include(cmake/embed_text.cmake)
include(cmake/folder_library.cmake)
include(cmake/version.cmake)
if(PERF_JAVA_SANITIZE)
  add_compile_options(-O1 -gline-tables-only -fsanitize=fuzzer-no-link,address,undefined -fno-sanitize-recover=all)
  add_link_options(-fsanitize=address,undefined)
endif()

foreach(folder
    os jit agent hotspot attach
    FlameGraph-bridge/profile FlameGraph-bridge/perf_data FlameGraph-bridge/symbols FlameGraph-bridge/unwind
    FlameGraph-bridge/read FlameGraph-bridge/write
    cli/recorder cli bin packaging)
  add_subdirectory(${folder})
endforeach()

if(PERF_JAVA_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(bench)
endif()
if(PERF_JAVA_SANITIZE)
  add_subdirectory(tests/fuzz)
endif()
