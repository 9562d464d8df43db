#pragma once

#include <string>
#include <vector>

#include "tests/support/folded.h"
#include "tests/support/process.h"

namespace perf_java::test {

/// A workload that runs a program which was not written for profiling.
struct RealProgram {
    std::string name;
    /// The frame at the root of its main thread.
    std::string main;
    /// As `Workload` takes them.
    Words arguments;
};

RealProgram javac_program();
/// javac, and Debian's Rhino and H2. The last needs JDK 11.
std::vector<RealProgram> real_programs(int jdk_version);

/// The flags that choose "Serial", "Parallel", "G1" or "Z". Empty if this JDK lacks the collector.
Words collector_flags(int jdk_version, const std::string& collector);

/// The flags that have Java code sign its return addresses. Empty unless the processor and this JDK can.
Words signing_flags(int jdk_version);

/// The share of the main thread's samples that reach `main`, from output with `--threads`.
double whole_share(const Folded& stacks, const std::string& main);

}  // namespace perf_java::test
