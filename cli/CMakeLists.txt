add_subdirectory(top)

get_property(libraries GLOBAL PROPERTY folder_libraries)
file(GLOB commands CONFIGURE_DEPENDS *.cpp)
add_executable(perf-java ${commands})
target_link_libraries(perf-java PRIVATE ${libraries} version embedded_libhprof embedded_licences)
# The linker warns that getaddrinfo needs the host's modules. It does not here: see os/static_glibc.cpp.
static_program(perf-java -static-pie)
if(PERF_JAVA_STATIC)
  # libdw and libelf need these, and an archive cannot say so itself.
  set_property(TARGET stacks APPEND PROPERTY INTERFACE_LINK_LIBRARIES lzma bz2 zstd z)
endif()
