# Debian ships fmt as a shared library only, and the launcher is static. So fmt's out-of-line
# functions are compiled once, here, and every other file needs only its light header.
add_library(static_fmt STATIC static_fmt.cpp)
target_compile_options(static_fmt PRIVATE $<IF:$<CXX_COMPILER_ID:GNU>,-fkeep-inline-functions,-femit-all-decls>)
target_link_libraries(static_fmt PRIVATE fmt::fmt-header-only)

folder_library(os LINK static_fmt Boost::program_options Threads::Threads EXCLUDE static_fmt.cpp)
