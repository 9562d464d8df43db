# The agent cannot be sanitized inside a JVM, so its parts that threads share are compiled here.
target_sources(${program} PRIVATE "${PROJECT_SOURCE_DIR}/agent/core/guard.cpp" "${PROJECT_SOURCE_DIR}/agent/core/mailbox.cpp")
add_dependencies(${program} perf-java)
