#pragma once

#include "stacks/last_stacks.h"
#include "stacks/sample_source.h"
#include "stacks/stack_namer.h"
#include "stacks/wait_ledger.h"
#include "stacks/walk_ahead.h"

namespace perf_java {

struct ConverterOptions {
    Detail detail = Detail::totals;
    NamingOptions naming;
    /// The recording is over, so a map may be read before a sample needs it.
    bool reads_maps_early = false;
};

/// Turns a SampleSource's records into a Recording: it follows the processes, walks and names each sample's
/// stack, and weighs it.
class Converter {
public:
    /// `source` must outlive the converter. It is read from the first record on.
    Converter(const SourceInfo& source, const ConverterOptions& options)
        : source_{source}, options_{options} {}
    Converter(const Converter&) = delete;
    Converter& operator=(const Converter&) = delete;

    /// Says when the sampling began, if that is not the first record's time. Waits that were open count from
    /// here. Without waits, an earlier first sample moves the start back.
    void begin(std::chrono::nanoseconds time);
    void handle(const RawRecord& record);
    /// For `SampleSource::Preview`.
    void preview(std::span<RawRecord> records) { walk_ahead_.walk(records, processes_); }
    /// Adds to the first track what the sampler did not see of a process, under the frame `[unsampled]`.
    void add_unsampled(pid_t pid, uint64_t time, uint64_t weight) {
        add_unseen(pid, time, weight, RunState::running);
    }
    /// For a recording that is running: says that the records up to `time` have been handled, and uses the
    /// moment to look at blocked threads and for new maps.
    void advance_to(std::chrono::nanoseconds time);
    /// Waits that are still open end at `time`, or with the last record.
    void finish(std::chrono::nanoseconds time = {});

    /// Without a JVM, a process's names come from its journal or its map. It is forgotten at an exec.
    bool has_jvm(pid_t pid);
    void use_jvm(pid_t pid, std::shared_ptr<const JavaSource> jvm);
    /// Reads the kernel's names now, which would hold up the first sample for some tenths of a second.
    void read_kernel_names();
    /// The same for the libraries that every stack of a JVM passes through, as far as they are mapped by now.
    void read_names_of_jvms();

    /// The samples since the start or the last `take`, with the times, counts and warnings of that period.
    Recording& so_far();
    /// The first track, without the waits that are still open.
    const Profile& unsettled_track() {
        namer().flush();
        return namer().recording.tracks.front();
    }
    /// Gives them away, and goes on with none.
    Recording take();

private:
    void add(const RawSample& sample, uint64_t time);
    void add(const MappingRecord& mapping, uint64_t time);
    void add(const NameRecord& name, uint64_t time);
    void add(const ForkRecord& fork, uint64_t time) { processes_.fork(fork, time); }
    void add(const ExitRecord& exit, uint64_t time);
    void add(const SwitchRecord& change, uint64_t time);
    void add(const LookRecord& look, uint64_t time);
    void add(const WaitRecord& wait, uint64_t time) { last_stacks_.add(wait, time); }
    void add(const LossRecord& loss, uint64_t time);
    RawSample with_skipped_caller(RawSample sample, const RecordedProcess& process);
    void add_unseen(pid_t pid, uint64_t time, uint64_t weight, RunState state);
    void add_weighed(const RawSample& sample, const NamedStack& stack, uint64_t time);
    void add_wait(pid_t pid, pid_t tid, const NamedStack* stack, Stretch stretch);
    void add_stretch(pid_t pid, pid_t tid, const NamedStack& stack, Stretch stretch);
    std::optional<WaitLedger::Glimpse> look_at(const LookRecord& look);
    void look_at_unmounted_threads(uint64_t until);
    StackNamer& namer();
    Profile& track_of_waits() { return namer().recording.tracks[0]; }

    const SourceInfo& source_;
    const ConverterOptions options_;
    Modules modules_{source_.host, source_.name};
    RecordedProcesses processes_{modules_};
    /// The first for a source that has switch records, and the second for one that weighs waits itself.
    std::optional<WaitLedger> waits_;
    LastStacks last_stacks_{std::bind_front(&Converter::add_wait, this)};
    /// For the period that is taken next.
    std::optional<StackNamer> namer_;
    uint64_t period_start_ = 0;
    uint64_t time_without_stack_ = 0;

    WalkAhead walk_ahead_;
    WalkedStack walked_;
    std::vector<uint64_t> mended_chain_;
    bool has_records_ = false;
    uint64_t latest_time_ = 0;
    uint64_t next_file_check_ = 0;
    uint64_t next_settling_ = 0;
    uint64_t next_look_at_unmounted_ = 0;
    bool misses_virtual_threads_ = false;
};

}  // namespace perf_java
