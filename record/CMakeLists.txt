find_program(BPF_COMPILER NAMES clang-19 clang REQUIRED)
find_library(LIBBPF NAMES libbpf.a bpf REQUIRED)

# -g makes the BTF by which libbpf fits the program to the running kernel.
set(bpf_source samplers/bpf/sampler.bpf.c)
set(bpf_object "${CMAKE_CURRENT_BINARY_DIR}/sampler.bpf.o")
file(STRINGS samplers/bpf/compile_flags.txt bpf_flags)
if(CMAKE_SYSTEM_PROCESSOR STREQUAL aarch64)
  list(APPEND bpf_flags -D__TARGET_ARCH_arm64)
elseif(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
  list(APPEND bpf_flags -D__TARGET_ARCH_x86)
endif()
add_custom_command(
  OUTPUT "${bpf_object}"
  COMMAND "${BPF_COMPILER}" ${bpf_flags} "-D__${CMAKE_SYSTEM_PROCESSOR}__"
    "--sysroot=${CMAKE_SYSROOT}" -idirafter "${CMAKE_SYSROOT}/usr/include/${CMAKE_LIBRARY_ARCHITECTURE}"
    -fdebug-compilation-dir=. -MD -MF "${bpf_object}.d" -MT "${bpf_object}" -I "${PROJECT_SOURCE_DIR}"
    "-ffile-prefix-map=${PROJECT_SOURCE_DIR}=." -c "${CMAKE_CURRENT_SOURCE_DIR}/${bpf_source}" -o "${bpf_object}"
  DEPENDS ${bpf_source}
  DEPFILE "${bpf_object}.d"
  VERBATIM)

embed_file(bpf_object "${bpf_object}")

folder_library(record LINK formats heap embedded_bpf_object "${LIBBPF}" elf z UNITS samplers hprof)
