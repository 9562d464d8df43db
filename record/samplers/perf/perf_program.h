#pragma once

#include <string>

namespace perf_java {

/// The program that `PERF` names, or "perf".
std::string perf_program();

/// What that prints for `--version`, such as "perf version 6.1.140". Empty if it does not answer as perf
/// does. Throws if it cannot be run, or is too old to record with.
std::string checked_perf_version();

/// Throws if perf cannot record here, so that no JVM is touched in vain.
void need_perf();

}  // namespace perf_java
