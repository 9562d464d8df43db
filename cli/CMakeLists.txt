get_property(libraries GLOBAL PROPERTY folder_libraries)
file(GLOB commands CONFIGURE_DEPENDS *.cpp)
add_executable(perf-java ${commands})
target_link_libraries(perf-java PRIVATE ${libraries} version)
# packaging/ puts the tarball's libraries where RPATH says. Unlike RUNPATH, it also serves what those need.
target_link_options(perf-java PRIVATE -Wl,--disable-new-dtags)
set_target_properties(perf-java PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/perf-java")
install(TARGETS perf-java DESTINATION bin)
