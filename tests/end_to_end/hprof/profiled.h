#pragma once

#include <gmock/gmock.h>

#include <map>

#include "tests/support/every_jdk.h"
#include "tests/support/places.h"
#include "tests/support/process.h"

/// Runs tests/workloads/Profiled.java under libhprof.so, and reads the text with no code of the product's.
namespace perf_java::test {

/// `java -agentlib:hprof=OPTIONS ARGUMENTS...`, which finds the built library, unless it is JDK 8 with its
/// own.
Words profiled_command(const Jdk& jdk, const std::string& options, const Words& arguments);

/// The profile of a run that must succeed, with no warning.
std::string profile_of_run(const Words& command);

struct ProfileRow {
    double percent = 0;
    uint64_t count = 0;
    std::string name;
    /// The TRACE line and its frames.
    std::string trace;
};

struct ProfileSection {
    uint64_t total = 0;
    std::vector<ProfileRow> rows;

    /// Of the rows whose trace holds that text.
    uint64_t count_with(std::string_view text) const;
};

/// One for each dump. `title` is such as "CPU SAMPLES".
std::vector<ProfileSection> sections_titled(const std::string& profile, const std::string& title);

/// The file's id of the thread with that name.
std::string id_of_thread(const std::string& profile, const std::string& name);

/// The process that serves this JVM, or 0.
pid_t server_of(pid_t jvm);

/// A JVM in a folder and a process group of its own, which has done `steps` and now reads more from its
/// input.
class ProfiledJvm {
public:
    ProfiledJvm(const Jdk& jdk, const std::string& options, const Words& steps, const Words& flags = {});

    void perform(const std::string& step);
    /// Sends SIGQUIT to the group, and waits until this many dumps are done.
    void dump(int count);
    std::string profile() const { return read_file(folder / "java.hprof.txt"); }

    const TempFolder folder;
    Background jvm;
};

size_t occurrences(std::string_view text, std::string_view part);

}  // namespace perf_java::test
