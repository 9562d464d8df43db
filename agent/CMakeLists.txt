# Only the headers are needed.
find_package(JNI REQUIRED OPTIONAL_COMPONENTS JVM)

# Those of USE_OLDEST_GLIBC, which only the loader can resolve.
set(unversioned dladdr dlclose dlerror dlopen dlsym pthread_attr_setstacksize pthread_create pthread_getspecific
  pthread_key_create pthread_mutex_trylock pthread_setspecific)
list(TRANSFORM unversioned REPLACE "(.+)" "LINKER:--ignore-unresolved-symbol=\\1@")

# One binary must load into any JVM, under an old glibc and under musl. So it takes protocol/ and jit/ as source,
# and has no exceptions, no C++ runtime library (see core/runtime.cpp) and none of the fortified calls that musl lacks.
function(agent_library name exports)
    add_library(${name} MODULE ${ARGN})
    target_include_directories(${name} SYSTEM PRIVATE ${JAVA_INCLUDE_PATH} ${JAVA_INCLUDE_PATH2})
    target_compile_options(${name} PRIVATE -fno-exceptions -fno-rtti -fno-threadsafe-statics -fvisibility=hidden
      -fno-omit-frame-pointer -U_FORTIFY_SOURCE -U_GLIBCXX_ASSERTIONS)
    set(exports "${CMAKE_CURRENT_SOURCE_DIR}/${exports}")
    target_link_options(${name} PRIVATE -static-libstdc++ -static-libgcc
      "LINKER:-z,now,--as-needed,--version-script=${exports}")
    set_property(TARGET ${name} PROPERTY LINK_DEPENDS "${exports}")
    target_link_options(${name} PRIVATE LINKER:-z,defs ${unversioned})
    # A JVM has no sanitizer's library.
    if(PERF_JAVA_SANITIZE)
        target_compile_options(${name} PRIVATE -fno-sanitize=all)
        target_link_options(${name} PRIVATE -fno-sanitize=all)
    endif()
    # As a plain file it is not stripped: its frames appear in profiles and in a JVM's error reports.
    install(FILES "$<TARGET_FILE:${name}>" DESTINATION lib)
    embed_file(lib${name} "${CMAKE_LIBRARY_OUTPUT_DIRECTORY}/lib${name}.so")
    add_dependencies(embedded_lib${name} ${name})
endfunction()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp ../protocol/*.cpp ../jit/*.cpp)
list(FILTER sources EXCLUDE REGEX "/(agent/hprof/|protocol/hprof)[^/]*$")
agent_library(perfmap exports.map ${sources})

file(GLOB sources CONFIGURE_DEPENDS hprof/*.cpp ../protocol/hprof*.cpp)
agent_library(hprof hprof/exports.map ${sources} core/daemon_thread.cpp core/guard.cpp core/heap_walk.cpp core/java.cpp
  core/runtime.cpp core/stay_loaded.cpp core/system.cpp core/vm_structs.cpp events/java_thread.cpp ../jit/host_clock.cpp ../jit/method.cpp ../jit/records.cpp)
