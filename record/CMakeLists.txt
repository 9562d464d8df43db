# The recorder stands on every other library.
get_property(libraries GLOBAL PROPERTY folder_libraries)
folder_library(recorder LINK ${libraries})
