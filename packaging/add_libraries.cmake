# CPack runs this on the staged tree. Both packages get the licences of the code that is compiled in. The
# tarball also gets every shared library but glibc's, with its licence. Debian's packages supply the texts.
cmake_minimum_required(VERSION 3.25)
file(GLOB_RECURSE launcher "${CPACK_TEMPORARY_DIRECTORY}/*/perf-java-map")
list(FILTER launcher INCLUDE REGEX "/bin/perf-java-map$")
cmake_path(GET launcher PARENT_PATH bin)
cmake_path(GET bin PARENT_PATH prefix)
set(licences "${prefix}/share/doc/perf-java/licences")
file(MAKE_DIRECTORY "${licences}")

# `pattern` is as for dpkg-query --search.
function(add_licence_of pattern)
  execute_process(COMMAND dpkg-query --search "${pattern}" OUTPUT_VARIABLE owner COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCH "^[^:,]+" package "${owner}")
  file(COPY_FILE "/usr/share/doc/${package}/copyright" "${licences}/${package}")
endfunction()

foreach(file /usr/include/boost/program_options.hpp /usr/include/fmt/core.h /usr/include/nlohmann/json.hpp
    /usr/include/protozero/pbf_writer.hpp /usr/include/tsl/robin_map.h */libbpf.a */libc.a */libstdc++.a)
  add_licence_of("${file}")
endforeach()

if(CPACK_GENERATOR STREQUAL "TGZ")
  file(GET_RUNTIME_DEPENDENCIES EXECUTABLES "${bin}/perf-java" RESOLVED_DEPENDENCIES_VAR libraries
    PRE_EXCLUDE_REGEXES "^ld-linux" "^lib(c|m|dl|rt|pthread)\\.so")
  file(MAKE_DIRECTORY "${prefix}/lib/perf-java")
  foreach(library IN LISTS libraries)
    cmake_path(GET library FILENAME name)
    file(COPY_FILE "${library}" "${prefix}/lib/perf-java/${name}")
    add_licence_of("*-linux-gnu/${name}")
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
