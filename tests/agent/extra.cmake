target_sources(${program} PRIVATE "${PROJECT_SOURCE_DIR}/agent/events/calls/context_tree.cpp")
