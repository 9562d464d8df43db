# Debian ships fmt as a shared library only, and our programs are static. So fmt's out-of-line
# functions are compiled once, here, and every other file needs only its light header.
add_library(static_fmt STATIC static_fmt.cpp)
add_library(static_glibc OBJECT static_glibc.cpp)

folder_library(os LINK jit static_fmt Boost::program_options Threads::Threads EXCLUDE static_fmt.cpp static_glibc.cpp)
