#pragma once

#include <csignal>
#include <string>

#include "bench/overhead.h"
#include "os/text.h"

namespace perf_java::bench {

/// `perf-java record` with all its work, from its first sample until this object ends.
class RunningRecord : public Background, public RunningProfiler {
public:
    RunningRecord(pid_t jvm, const Words& flags, const std::string& output = "/dev/null")
        : Background{
              Words{built("perf-java"), "record", std::to_string(jvm), "--format", "folded", "-o", output} +
              flags} {
        wait_for_output("Recording JVM");
    }
    ~RunningRecord() override { end(); }
    pid_t own_process() const override { return pid(); }

    /// Gives its last line, which has the counts.
    std::string end() {
        child().signal(SIGINT);
        child().wait();
        const std::string printed = output();
        return std::string{split(printed, "\n").back()};
    }
};

/// async-profiler, from the tree that ASYNC_PROFILER_DIR names, until this object ends.
class RunningAsyncProfiler : public RunningProfiler {
public:
    RunningAsyncProfiler(const std::string& tree, pid_t jvm, const Words& flags,
                         std::string output = "/dev/null")
        : program_{tree + "/build/bin/asprof"}, jvm_{std::to_string(jvm)}, output_{std::move(output)} {
        run_or_throw(Words{program_, "start"} + flags + Words{jvm_});
    }
    ~RunningAsyncProfiler() override {
        run_program({program_, "stop", "-o", "collapsed", "-f", output_, jvm_});
    }

private:
    std::string program_;
    std::string jvm_;
    std::string output_;
};

}  // namespace perf_java::bench
