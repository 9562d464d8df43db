# CPack runs this on each staged tree, whose programs it has stripped. It refuses to pack a library without its
# licence, and takes the single file from the tarball's tree.
set(build "${CPACK_PERF_JAVA_BUILD}")
if(NOT CPACK_PERF_JAVA_STATIC)
  message(FATAL_ERROR "The packages hold static programs. Configure with -DPERF_JAVA_STATIC=ON.")
endif()
execute_process(
  COMMAND "${CMAKE_CURRENT_LIST_DIR}/licences" check "${build}/packaging/licences.txt" "${CPACK_PERF_JAVA_SYSROOT}"
    "${build}/perf-java.inputs" "${build}/perf-java-map.inputs"
  COMMAND_ERROR_IS_FATAL ANY)

if(CPACK_GENERATOR STREQUAL TGZ)
  file(COPY_FILE "${CPACK_TEMPORARY_DIRECTORY}/bin/perf-java" "${CPACK_PACKAGE_DIRECTORY}/${CPACK_PACKAGE_FILE_NAME}")
endif()
