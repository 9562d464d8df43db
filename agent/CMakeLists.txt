find_package(JNI REQUIRED COMPONENTS JVM)

# One binary must load into any JVM, under an old glibc and under musl. So it takes protocol/ and jit/ as source,
# and has no exceptions, no C++ runtime library (see core/runtime.cpp) and none of the fortified calls that musl lacks.
file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp ../protocol/*.cpp ../jit/*.cpp)
list(FILTER sources EXCLUDE REGEX "/(agent/hprof/|protocol/hprof)[^/]*$")
add_library(perfmap MODULE ${sources})
target_include_directories(perfmap SYSTEM PRIVATE ${JAVA_INCLUDE_PATH} ${JAVA_INCLUDE_PATH2})
target_compile_options(perfmap PRIVATE -fno-exceptions -fno-rtti -fno-threadsafe-statics -fvisibility=hidden
  -fno-omit-frame-pointer -U_FORTIFY_SOURCE -U_GLIBCXX_ASSERTIONS)
set(exports "${CMAKE_CURRENT_SOURCE_DIR}/exports.map")
target_link_options(perfmap PRIVATE -static-libstdc++ -static-libgcc
  "LINKER:-z,nodelete,-z,now,--as-needed,--version-script=${exports}")
set_property(TARGET perfmap PROPERTY LINK_DEPENDS "${exports}")
target_link_options(perfmap PRIVATE LINKER:-z,defs)
# A JVM has no sanitizer's library.
if(PERF_JAVA_SANITIZE)
    target_compile_options(perfmap PRIVATE -fno-sanitize=all)
    target_link_options(perfmap PRIVATE -fno-sanitize=all)
endif()
install(TARGETS perfmap LIBRARY DESTINATION lib)
