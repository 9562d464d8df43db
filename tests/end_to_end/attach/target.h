#pragma once

#include <gmock/gmock.h>
#include <sys/stat.h>
#include <unistd.h>

#include <string>

#include "tests/support/every_jdk.h"
#include "tests/support/needs.h"
#include "tests/support/sandbox.h"

#define SKIP_UNLESS_ROOT() NEED_ROOT("Other users and mounts need root");

namespace perf_java::test {

using testing::AllOf;
using testing::HasSubstr;
using testing::Not;

/// A numeric uid, and a gid that has nothing to do with it.
inline const Words stranger = as_user(54321, 43210);
/// The kernel closes /proc/PID/root, maps and memory of such a process to `stranger`.
inline const Words stranger_with_a_capability =
    stranger + Words{"--inh-caps=+net_bind_service", "--ambient-caps=+net_bind_service"};

const OpenCopy& open_copy();

/// A JVM that runs Waiting, behind any wrapper. Its files in our /tmp go with it.
class Target : public Background {
public:
    explicit Target(const Words& flags = {}, const Words& wrapper = {}, const Jdk& jdk = default_jdk(),
                    const Words& program = {"Waiting"});
    ~Target();

    pid_t jvm_pid() const { return jvm_pid_; }
    std::string jvm() const { return std::to_string(jvm_pid_); }
    std::string map_path() const { return "/tmp/perf-" + jvm() + ".map"; }
    std::string socket_path() const { return "/tmp/.java_pid" + jvm(); }
    /// The way to a path as the JVM sees it.
    std::string inside(const std::string& path) const { return "/proc/" + jvm() + "/root" + path; }

    /// Runs the launcher on it.
    Finished map(const Words& flags = {}, const Words& wrapper = {}) const;
    /// It lives, and has printed nothing of ours or because of us.
    void expect_unharmed();
    bool has_thread(const std::string& name) const;
    /// How many copies of the agent it has loaded.
    int agent_copies() const;
    /// Returns once it has stopped.
    void stop() const;

private:
    pid_t jvm_pid_;
    std::optional<PidFiles> jvm_files_;
};

/// Runs perf-java-map, with a time-out that suits a loaded machine unless `arguments` set one.
Finished launch(const Words& arguments, const Words& wrapper = {});

struct stat status_of_path(const std::string& path);
bool exists(const std::string& path);

testing::AssertionResult succeeded(const Finished& run, const std::string& said = {});
testing::AssertionResult failed(const Finished& run, const std::string& said, int status = 1);
/// The file is a map of sorted ranges that never overlap, and has `name` in it.
testing::AssertionResult is_map(const std::string& path, const std::string& name = "LWaiting;::step");

}  // namespace perf_java::test
