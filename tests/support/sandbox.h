#pragma once

#include <string>

#include "tests/support/places.h"
#include "tests/support/process.h"

namespace perf_java::test {

/// The commands and the workloads, copied to where every user and every test container can reach them.
class OpenCopy : public TempFolder {
public:
    OpenCopy();

    /// `java ARGUMENTS...`, set to start quickly and to compile before it goes on.
    Words java(const Jdk& jdk, const Words& arguments) const;
};

/// A wrapper that runs its command after `unshare FLAGS` and the shell code `setup`. The command is a
/// descendant of the wrapper's process, and dies with it.
Words unshared(const Words& flags, const std::string& setup);

/// Shell code that gives a mount namespace an empty /tmp.
std::string own_tmp(const std::string& mount_options = "exec");

/// The process itself, or else its only child's only child and so on.
pid_t innermost_process(pid_t pid);

/// Pids and a /tmp of its own, so that a command which reaches every JVM reaches only those started here.
/// All that runs in it dies with it. Needs root.
class Sandbox {
public:
    Sandbox();

    /// A wrapper that runs its command inside.
    Words enter() const;
    /// The way from outside to a path inside.
    std::string path_of(const std::string& path) const;
    /// The pid inside of the process that a wrapper has started.
    std::string pid_inside(pid_t wrapper) const;

private:
    Background init_;
    pid_t init_pid_ = 0;
};

}  // namespace perf_java::test
