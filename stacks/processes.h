#pragma once

#include <sys/types.h>
#include <tsl/robin_map.h>

#include <deque>
#include <string>
#include <unordered_map>
#include <vector>

#include "profile/frame.h"
#include "profile/id_index.h"
#include "stacks/jvm_code.h"
#include "stacks/symbols/modules.h"

namespace perf_java {

/// What one address stands for, as an index into a Symbolizer's table.
using LocationId = uint32_t;
constexpr LocationId no_location = IdIndex::none;

/// The addresses of a process that the Symbolizer has looked up. Anyone may empty it.
struct KnownLocations {
    /// By `CodeAddress::key`.
    IdIndex by_address;
    /// By a timeline's code id and an address.
    tsl::robin_map<std::pair<uint64_t, uint64_t>, LocationId, IdHash> in_code;
    /// By JvmFrameId.
    tsl::robin_map<uint64_t, LocationId, IdHash> by_jvm_frame;
};

struct MappedRange {
    uint64_t start = 0;
    uint64_t end = 0;
    /// What to add to an address to get its offset in the file.
    uint64_t to_offset = 0;
    Module* module = nullptr;
};

struct RecordedProcess {
    pid_t pid = -1;
    JvmCode code{pid, {}};
    /// The executable ones, by their end.
    std::map<uint64_t, MappedRange> mappings;
    size_t thread_count = 0;
    bool was_sampled = false;
    KnownLocations known;
    /// Up to when the time of its unmounted virtual threads has been credited, or 0.
    uint64_t unmounted_until = 0;

    const MappedRange* mapping_at(uint64_t address) const {
        const auto found = mappings.upper_bound(address);
        return found != mappings.end() && found->second.start <= address ? &found->second : nullptr;
    }
};

struct RecordedThread {
    pid_t tid = -1;
    RecordedProcess* process = nullptr;
    /// As the kernel has it. Empty if no record has told it.
    std::string name;
    /// When a record last said that it has changed that name, or 0.
    uint64_t renamed_at = 0;
    /// As its JVM had it at its last sample, if that is known.
    std::string full_name;
    /// Whether that came with the sample.
    bool was_sighted = false;
    /// When it exited, or 0.
    uint64_t exit_time = 0;

    /// Its entry in the recording, or 0.
    ThreadId id = 0;
    /// The kernel's name, if that entry was made from it.
    std::string name_of_id;
    /// A JVM that does not know the thread is asked ever less often.
    uint64_t next_question = 0;
    uint64_t gap_between_questions = 0;
};

/// A recording's threads and processes, as they are at the time of the record that was handled last.
class RecordedProcesses {
public:
    explicit RecordedProcesses(Modules& modules) : modules_{modules} {}

    /// Makes the thread if it is new. The reference lasts until the next call that handles a record.
    RecordedThread& thread(pid_t pid, pid_t tid);
    RecordedProcess& process(pid_t pid);
    std::unordered_map<pid_t, RecordedProcess>& processes() { return processes_; }
    /// Drops every id of a recording's tables, for the start of the next.
    void forget_ids();

    void map(const MappingRecord& mapping);
    void rename(const NameRecord& name, uint64_t time);
    void fork(const ForkRecord& task, uint64_t time);
    /// The thread stays for a moment, since its last samples follow this record.
    void exit(const ExitRecord& task, uint64_t time);

    /// What is wrong with the names of generated code, in the processes that have been sampled.
    std::vector<std::string> warnings() const;

private:
    void remove_thread(pid_t tid);
    void replace_code(RecordedProcess& process, JvmCode code);

    Modules& modules_;
    std::unordered_map<pid_t, RecordedProcess> processes_;
    std::unordered_map<pid_t, RecordedThread> threads_;
    std::deque<std::pair<uint64_t, pid_t>> exits_;
    std::vector<std::string> warnings_of_ended_;
};

}  // namespace perf_java
