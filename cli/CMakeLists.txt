add_subdirectory(top)

get_property(libraries GLOBAL PROPERTY folder_libraries)
file(GLOB commands CONFIGURE_DEPENDS *.cpp)
add_executable(perf-java ${commands})
target_link_libraries(perf-java PRIVATE ${libraries} version)
# packaging/ puts the tarball's libraries where RPATH says. Unlike RUNPATH, it also serves what those need.
target_link_options(perf-java PRIVATE -Wl,--disable-new-dtags)
# The build tree has it too, since CMake would pad it there with empty entries, which mean the working folder.
set_target_properties(perf-java PROPERTIES INSTALL_RPATH "$ORIGIN/../lib/perf-java" BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS perf-java DESTINATION bin)
