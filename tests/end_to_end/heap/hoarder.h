#pragma once

#include <gmock/gmock.h>

#include "os/folder_entries.h"
#include "os/text.h"
#include "tests/support/every_jdk.h"
#include "tests/support/sandbox.h"

namespace perf_java::test {

inline const OpenCopy& hoard_copy() {
    static const OpenCopy copy;
    return copy;
}

/// A JVM that runs Hoard in a folder of its own, behind any wrapper. When it goes, it must still answer, and
/// have printed nothing because of us.
class Hoarder {
public:
    explicit Hoarder(const Words& arguments = {"Hoard"}, const Words& wrapper = {},
                     const Jdk& jdk = default_jdk())
        : process_{wrapper + Words{jdk.tool("java"), "-cp", hoard_copy().path(), "-Xmx256m"} + arguments,
                   {.folder = folder.path()}} {
        process_.wait_for_output("ready");
        pid_ = innermost_process(process_.pid());
        files_.emplace(pid_);
    }
    ~Hoarder() {
        if (is_killed_) {
            return;
        }
        if (process_.is_alive()) {
            process_.type("\n");
        }
        eventually([&] { return !process_.is_alive() || contains(process_.output(), "alive"); });
        EXPECT_EQ(process_.output(), "ready\nalive\n");
        if (process_.is_alive()) {
            kill_now();
        }
    }

    void kill_now() {
        kill(pid_, SIGKILL);
        process_.child().wait();
        is_killed_ = true;
    }

    pid_t pid() const { return pid_; }
    Words command(const Words& flags) const {
        return Words{hoard_copy() / "perf-java", "heap", std::to_string(pid_)} + flags;
    }
    Finished heap(const Words& flags = {}, const Words& wrapper = {}) const {
        return run_program(wrapper + command(flags));
    }
    /// The way to a path as the JVM sees it.
    std::string inside(const std::string& path) const {
        return "/proc/" + std::to_string(pid_) + "/root" + path;
    }

    TempFolder folder;

private:
    Background process_;
    pid_t pid_ = 0;
    bool is_killed_ = false;
    std::optional<PidFiles> files_;
};

/// The names of the dumps' private folders.
inline Words scratch_folders_in(const std::string& folder) {
    Words names = folder_entries(folder);
    std::erase_if(names, [](const std::string& name) { return !name.ends_with(".dump"); });
    return names;
}

inline testing::AssertionResult exited(const Finished& run, int status, const std::string& said) {
    return testing::AssertionResult{run.status == status && contains(run.err + run.out, said)}
           << "exit status " << run.status << "\n"
           << run.err << run.out;
}

}  // namespace perf_java::test
