#pragma once

namespace perf_java {

/// "perf-java 0.2.0 (commit 0123456789ab)". The build defines it, in the library `version`.
extern const char* const version_line;

}  // namespace perf_java
