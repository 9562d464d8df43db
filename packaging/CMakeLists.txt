# Man pages, bash completion, the licences, and the .deb, the .tar.gz and the single file that `./dev package` makes.
set(scripts create-java-perf-map.sh create-links-in dtrace-java-flames dtrace-java-record-stack jmaps
  perf-java-record-stack perf-java-report-stack perf-java-top)

find_program(SCDOC scdoc)
if(SCDOC)
  list(JOIN CMAKE_CROSSCOMPILING_EMULATOR " " emulator)
  add_custom_command(
    OUTPUT man1/perf-java.1
    COMMAND "${CMAKE_COMMAND}" -E env "EMULATOR=${emulator}"
      "${CMAKE_CURRENT_SOURCE_DIR}/write-man-pages" "$<TARGET_FILE:perf-java>" man1 ${scripts}
    DEPENDS perf-java write-man-pages perf-java.1.scd perf-java-flames.1.scd
    VERBATIM)
  add_custom_target(man_pages ALL DEPENDS man1/perf-java.1)
  install(DIRECTORY "${CMAKE_CURRENT_BINARY_DIR}/man1" DESTINATION share/man)
endif()

foreach(command perf-java perf-java-map perf-java-flames perf-java-record-stack perf-java-report-stack perf-java-top
    create-java-perf-map.sh)
  install(FILES completion.bash DESTINATION share/bash-completion/completions RENAME ${command})
endforeach()

set(included_code libc.a libgcc.a libstdc++.a libboost_program_options.a libbpf.a libbz2.a libdw.a libelf.a liblzma.a libre2.a
  libz.a libzstd.a fmt/core.h nlohmann/json.hpp protozero/pbf_writer.hpp tsl/robin_map.h)
set(licences "${CMAKE_CURRENT_BINARY_DIR}/licences.txt")
file(GLOB installed_packages /var/lib/dpkg/status "${CMAKE_SYSROOT}/var/lib/dpkg/status")
add_custom_command(
  OUTPUT "${licences}"
  COMMAND "${CMAKE_CURRENT_SOURCE_DIR}/licences" write "${licences}" "${CMAKE_SYSROOT}/" "${CMAKE_CXX_COMPILER}" ${included_code}
  DEPENDS licences notice.txt ../LICENSE ${installed_packages}
  VERBATIM)
embed_file(licences "${licences}")

install(FILES "${licences}" DESTINATION share/doc/perf-java)
install(FILES ../LICENSE DESTINATION share/doc/perf-java RENAME copyright)
install(FILES ../README.md ../CHANGELOG.md DESTINATION share/doc/perf-java)
install(DIRECTORY ../docs examples DESTINATION share/doc/perf-java)

set(CPACK_GENERATOR DEB TGZ)
set(CPACK_PACKAGE_FILE_NAME "perf-java-${PROJECT_VERSION}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_PACKAGE_CONTACT "The perf-java project")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "Java profiler for Linux")
set(CPACK_PACKAGE_DESCRIPTION "Names and walks the Java code of a running JVM for perf, and draws flame graphs.")
set(CPACK_STRIP_FILES ON)
set(CPACK_VERBATIM_VARIABLES ON)
set(CPACK_PRE_BUILD_SCRIPTS "${CMAKE_CURRENT_SOURCE_DIR}/finish_tree.cmake")
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_RECOMMENDS "linux-perf | linux-tools-common")
set(CPACK_DEBIAN_PACKAGE_SUGGESTS curl)
set(CPACK_PERF_JAVA_BUILD "${PROJECT_BINARY_DIR}")
set(CPACK_PERF_JAVA_STATIC "${PERF_JAVA_STATIC}")
set(CPACK_PERF_JAVA_SYSROOT "${CMAKE_SYSROOT}")
include(CPack)
