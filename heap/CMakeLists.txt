folder_library(heap LINK attach formats z UNITS findings live output)

# A unit of their own, which builds beside the other findings.
file(GLOB inspections RELATIVE "${CMAKE_CURRENT_SOURCE_DIR}" findings/inspections/*.cpp)
set_source_files_properties(${inspections} PROPERTIES UNITY_GROUP inspections)

embed_page(heap heap)
