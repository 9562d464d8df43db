#pragma once

#include <gmock/gmock.h>
#include <unistd.h>

#include <string>

#include "jit/journal.h"
#include "os/text.h"
#include "tests/support/every_jdk.h"
#include "tests/support/folded.h"
#include "tests/support/sandbox.h"

namespace perf_java::test {

using testing::HasSubstr;
using testing::Not;

/// A small JVM that compiles before it goes on, and checks each JNI call of the agent.
extern const Words checked_jvm_flags;
/// What tests/workloads/Inlined.java needs, and its main class.
extern const Words inlined_program;

std::string agent_flag(const std::string& options = {});

/// A JVM with `checked_jvm_flags`. When it goes, it must have printed no complaint.
class Subject : public Workload {
public:
    explicit Subject(const Jdk& jdk, const Words& arguments = {"Events"}, const Words& wrapper = {});
    ~Subject();

    /// Has Events run one job.
    void run(const std::string& job);
    /// Runs `perf-java map` with the agent, which must succeed, and gives the map.
    std::string map(const Words& flags = {}) const;
    /// Writes and gives the map that the agent makes itself, as for a JVM that cannot lend its memory.
    std::string listed_map(const std::string& options = {}) const;
    /// Runs `perf-java record` with `flags` around one job, ends it as Ctrl-C does, and gives its stdout.
    std::string record(const Words& flags, const std::string& job);
    Folded record_folded(const Words& flags, const std::string& job) {
        return Folded{record(flags + Words{"--format=folded"}, job)};
    }
    /// Loads the agent with jattach, and gives its return code.
    int load(const std::string& options, const std::string& library = built("libperfmap.so")) const;

    std::string journal_path() const { return "/tmp/" + journal_name(pid()); }
    /// Waits for the agent's thread to end, which it does once every event is off.
    bool agent_goes_idle() const;
};

constexpr std::chrono::seconds patience{90};

Fd connect_to(const Subject& jvm);

/// Runs stock `perf record -g` on the JVM for as long as `work` takes.
void record_with_perf(pid_t pid, const std::string& data_path, const std::function<void()>& work);
/// The stdout of a command that must succeed.
std::string output_of(const Words& command, const ChildOptions& options = {});

struct MapLine {
    uint64_t start;
    uint64_t size;
    std::string name;
};

/// Fails the test unless the ranges are sorted and apart, and each line is whole and valid UTF-8.
std::vector<MapLine> lines_of_map(const std::string& map);
/// Empty if the file is not there.
Journal journal_at(const std::string& path);
/// A copy of the agent in `folder` that takes itself for another version.
std::string other_version_of_agent(const TempFolder& folder);

}  // namespace perf_java::test
