set(CURSES_NEED_NCURSES ON)
set(CURSES_NEED_WIDE ON)
find_package(Curses REQUIRED)
folder_library(top LINK formats ${CURSES_LIBRARIES})
# The macros of curses.h would reach the other files.
set_source_files_properties(screen.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
