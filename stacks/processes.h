#pragma once

#include <sys/types.h>
#include <tsl/robin_map.h>

#include <deque>
#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "formats/perf_data/records.h"
#include "profile/frame.h"
#include "stacks/address_cache.h"
#include "stacks/java_source.h"
#include "stacks/symbols/address_space.h"
#include "stacks/symbols/jit_files.h"
#include "stacks/symbols/modules.h"

namespace perf_java {

/// What the Places with the number `namer` has worked out for a process. Anyone may empty it.
struct KnownPlaces {
    uint64_t namer = 0;
    bool uses_journal = false;
    AddressCache by_address;
    /// By a timeline's code id and an address.
    tsl::robin_map<std::pair<uint64_t, uint64_t>, PlaceId, AddressHash> in_code;
    /// By an unwinder's frame, and the place of the frames that it is inlined into.
    tsl::robin_map<std::pair<uint64_t, uint64_t>, PlaceId, AddressHash> by_jvm_frame;
};

struct RecordedProcess {
    pid_t pid = -1;
    AddressSpace mappings;
    /// A child shares them until it calls exec.
    std::shared_ptr<JitFiles> jit_files;
    std::shared_ptr<const JavaSource> source;
    /// The last drain in which a source was asked for.
    uint64_t asked_in_drain = UINT64_MAX;
    bool has_saved_names_mapped = false;
    size_t thread_count = 0;
    KnownPlaces known;
};

struct RecordedThread {
    pid_t tid = -1;
    RecordedProcess* process = nullptr;
    /// As the kernel has it. Empty if no record has told it.
    std::string name;
    /// As its JVM has it, if that is known.
    std::string full_name;
    /// When it exited, or 0.
    uint64_t exit_time = 0;

    /// A PerfProfileBuilder's own.
    uint64_t namer = 0;
    ThreadId id = 0;
    uint64_t id_is_good_until = 0;
    uint64_t gap_between_questions = 0;
};

/// A recording's threads and processes, as they are at the time of the record that was handled last.
class RecordedProcesses {
public:
    explicit RecordedProcesses(Modules& modules) : modules_{modules} {}

    /// Makes the thread if it is new. The reference lasts until the next call that handles a record.
    RecordedThread& thread(pid_t pid, pid_t tid);
    std::unordered_map<pid_t, RecordedProcess>& processes() { return processes_; }

    void map(const MappingRecord& mapping);
    void rename(const NameRecord& name, uint64_t time);
    void fork(const TaskRecord& task, uint64_t time, bool inherits_mappings);
    /// The thread stays for a moment, since its last samples follow this record.
    void exit(const TaskRecord& task, uint64_t time);

    /// What is wrong with the names of generated code, in the processes that have been sampled.
    std::vector<std::string> warnings() const;

private:
    RecordedProcess& process(pid_t pid);
    void remove_thread(pid_t tid);
    void retire_jit_files(RecordedProcess& process);

    Modules& modules_;
    std::unordered_map<pid_t, RecordedProcess> processes_;
    std::unordered_map<pid_t, RecordedThread> threads_;
    std::deque<std::pair<uint64_t, pid_t>> exits_;
    std::vector<std::string> warnings_of_ended_;
};

}  // namespace perf_java
