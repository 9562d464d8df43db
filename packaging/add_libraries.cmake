# CPack runs this on the staged tree. Both packages get the licences of the code that is compiled in. The
# tarball also gets every shared library but glibc's, with its licence. Debian's packages supply the texts.
cmake_minimum_required(VERSION 3.25)
file(GLOB_RECURSE launcher "${CPACK_TEMPORARY_DIRECTORY}/*/perf-java-map")
list(FILTER launcher INCLUDE REGEX "/bin/perf-java-map$")
cmake_path(GET launcher PARENT_PATH bin)
cmake_path(GET bin PARENT_PATH prefix)
set(licences "${prefix}/share/doc/perf-java/licences")
file(MAKE_DIRECTORY "${licences}")

# In a cross-build the sysroot has the libraries, and a list of its packages. dpkg-shlibdeps, which CPack runs
# next, takes the same variables.
set(root "${CPACK_PERF_JAVA_SYSROOT}")
set(triple "${CPACK_PERF_JAVA_TRIPLE}")
if(root)
  set(ENV{DPKG_ADMINDIR} "${root}/var/lib/dpkg")
  set(ENV{DEB_HOST_ARCH} "${CPACK_DEBIAN_PACKAGE_ARCHITECTURE}")
endif()

# `pattern` is as for dpkg-query --search.
function(add_licence_of pattern)
  execute_process(COMMAND dpkg-query --search "${pattern}" OUTPUT_VARIABLE owner COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCH "^[^:,]+" package "${owner}")
  file(COPY_FILE "${root}/usr/share/doc/${package}/copyright" "${licences}/${package}")
endfunction()

# Adds to `libraries` what `file` needs, directly or not. CMake's own command looks among the host's libraries.
function(find_libraries_of file)
  execute_process(COMMAND "${CMAKE_COMMAND}" -E env LC_ALL=C readelf --dynamic "${file}" OUTPUT_VARIABLE entries
    COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "Shared library: .[-+._A-Za-z0-9]+." names "${entries}")
  list(TRANSFORM names REPLACE "^Shared library: .(.+).$" "\\1")
  list(FILTER names EXCLUDE REGEX "^ld-linux|^lib(c|m|dl|rt|pthread)\\.so")
  foreach(name IN LISTS names)
    unset(library)
    find_file(library "${name}" PATHS "${root}/lib/${triple}" "${root}/usr/lib/${triple}" NO_DEFAULT_PATH NO_CACHE REQUIRED)
    if(NOT library IN_LIST libraries)
      list(APPEND libraries "${library}")
      find_libraries_of("${library}")
    endif()
  endforeach()
  set(libraries "${libraries}" PARENT_SCOPE)
endfunction()

foreach(header boost/program_options.hpp fmt/core.h nlohmann/json.hpp protozero/pbf_writer.hpp tsl/robin_map.h)
  add_licence_of("${root}/usr/include/${header}")
endforeach()
foreach(archive libbpf.a libc.a */libstdc++.a)
  add_licence_of("*/${triple}/${archive}")
endforeach()

if(CPACK_GENERATOR STREQUAL "TGZ")
  set(libraries "")
  find_libraries_of("${bin}/perf-java")
  file(MAKE_DIRECTORY "${prefix}/lib/perf-java")
  foreach(library IN LISTS libraries)
    cmake_path(GET library FILENAME name)
    file(COPY_FILE "${library}" "${prefix}/lib/perf-java/${name}")
    add_licence_of("*/${triple}/${name}")
  endforeach()
  execute_process(COMMAND readelf --version-info "${bin}/perf-java" ${libraries} OUTPUT_VARIABLE needs
    COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCHALL "GLIBC_[0-9.]+" versions "${needs}")
  list(SORT versions COMPARE NATURAL)
  list(POP_BACK versions newest)
  string(REPLACE "GLIBC_" "glibc " newest "${newest}")
  file(WRITE "${prefix}/share/doc/perf-java/requirements" "${newest} or later\nperf 5.12 or later, for --sampler perf\ncurl, for --push\n")
  # Debian's texts refer to these.
  file(COPY /usr/share/common-licenses DESTINATION "${licences}")
endif()
