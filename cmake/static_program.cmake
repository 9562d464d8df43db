# static_program(TARGET -static|-static-pie)
#
# Links a program so that it runs on any Linux, and installs it. os/static_glibc.cpp says what is wrapped and why.
# TARGET.inputs in the build folder lists what went into it, for the check of the licences.
function(static_program target mode)
  install(TARGETS ${target} DESTINATION bin)
  if(PERF_JAVA_STATIC)
    target_link_libraries(${target} PRIVATE static_glibc)
    target_link_options(${target} PRIVATE ${mode}
      LINKER:--wrap=dlopen,--wrap=__libc_dlopen_mode,--wrap=__clone3,--wrap=faccessat
      "LINKER:--dependency-file=${PROJECT_BINARY_DIR}/${target}.inputs")
  endif()
endfunction()
