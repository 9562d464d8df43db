folder_library(attach LINK jit os EXCLUDE launcher.cpp)
