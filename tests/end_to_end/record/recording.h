#pragma once

#include <gmock/gmock.h>
#include <unistd.h>

#include "os/text.h"
#include "tests/support/every_jdk.h"
#include "tests/support/folded.h"
#include "tests/support/sandbox.h"

namespace perf_java::test {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// A recording command in a process group of its own, as a shell starts it. Made once it samples.
class Recording : public Background {
public:
    explicit Recording(const Words& command, ChildOptions options = {});

    /// Sends what Ctrl-C sends.
    void interrupt() const;
    /// Waits for its end. `out` has all that it printed.
    Finished result();
    /// Ends it with Ctrl-C once `jvm` has run for this long.
    Finished end_after(pid_t jvm, double cpu_seconds);
};

/// `perf-java record ARGUMENTS...`
Words record_command(const Words& arguments);

/// Writes a shell script that stands in for perf, and gives the setting of PERF that names it.
std::string stand_in_perf(const TempFolder& folder, const std::string& script);

/// A wrapper under which the system call of this number fails, as in a container.
Words without_call(long number);
/// The same for all calls from this number on.
Words without_calls_from(long number);

/// "--sampler=bpf" for root, and "--sampler=perf" for any other user.
std::string sampler_from_outside();

/// Records while the JVM runs for this long: at 1,999 Hz, or at half that if our buffers are an ordinary
/// user's.
Folded stacks_of_jvm(pid_t jvm, const Words& flags, double cpu_seconds);

testing::AssertionResult ended_well(const Finished& run);
/// It printed a cause that has `said` in it, and a fix.
testing::AssertionResult refused(const Finished& run, const std::string& said, int status = 1);

/// heavy, medium and light have 60, 30 and 10% of their sum, within 5 points.
testing::AssertionResult is_split(const Folded& stacks, const std::string& prefix = "Split.");

bool has_file(const std::string& path);
/// The pids of the perf programs that the process runs.
std::vector<pid_t> perf_children(pid_t pid);
/// False once it has exited, even as a zombie.
bool is_live_process(pid_t pid);

}  // namespace perf_java::test
