# The toolchain of build/arm64, which `./dev build arm64` makes on another processor. ./dev unpacks the sysroot.
set(CMAKE_SYSTEM_NAME Linux)
set(CMAKE_SYSTEM_PROCESSOR aarch64)
set(CMAKE_CXX_COMPILER aarch64-linux-gnu-g++)
set(CMAKE_SYSROOT /var/tmp/perf-java-jdks/arm64/sysroot)
set(CMAKE_CROSSCOMPILING_EMULATOR qemu-aarch64 -L "${CMAKE_SYSROOT}")
set(CPACK_DEBIAN_PACKAGE_ARCHITECTURE arm64)

set(CMAKE_FIND_ROOT_PATH_MODE_PROGRAM NEVER)
set(CMAKE_FIND_ROOT_PATH_MODE_LIBRARY ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_PACKAGE ONLY)
set(CMAKE_FIND_ROOT_PATH_MODE_INCLUDE ONLY)

# These headers are the same for every processor.
set(JAVA_INCLUDE_PATH /usr/lib/jvm/default-java/include CACHE PATH "The folder of jni.h")
set(JAVA_INCLUDE_PATH2 "${JAVA_INCLUDE_PATH}/linux" CACHE PATH "The folder of jni_md.h")
