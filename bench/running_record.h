#pragma once

#include <csignal>
#include <string>

#include "bench/harness.h"
#include "os/text.h"

namespace perf_java::bench {

/// `perf-java record` with all its work, from its first sample until this object ends.
class RunningRecord : public Background {
public:
    RunningRecord(pid_t jvm, const Words& flags, const std::string& output = "/dev/null")
        : Background{
              Words{built("perf-java"), "record", std::to_string(jvm), "--format", "folded", "-o", output} +
              flags} {
        wait_for_output("Recording JVM");
    }
    ~RunningRecord() { end(); }

    /// Gives its last line, which has the counts.
    std::string end() {
        child().signal(SIGINT);
        child().wait();
        const std::string printed = output();
        return std::string{split(printed, "\n").back()};
    }
};

/// async-profiler, from the tree that ASYNC_PROFILER_DIR names, until this object ends.
class RunningAsyncProfiler {
public:
    RunningAsyncProfiler(const std::string& tree, pid_t jvm, const Words& flags,
                         std::string output = "/dev/null")
        : command_{tree + "/build/bin/asprof", std::to_string(jvm)}, output_{std::move(output)} {
        run_or_throw(command_ + Words{"start"} + flags);
    }
    ~RunningAsyncProfiler() { run_program(command_ + Words{"stop", "-t", "-o", "collapsed", "-f", output_}); }

private:
    Words command_;
    std::string output_;
};

}  // namespace perf_java::bench
