#pragma once

#include <memory>
#include <optional>

#include "formats/perf_data/deferred_chains.h"
#include "formats/perf_data/event_tracks.h"
#include "formats/perf_data/kept_data.h"
#include "formats/perf_data/perf_source.h"
#include "stacks/stack_namer.h"
#include "stacks/wait_ledger.h"

namespace perf_java {

/// Turns a recording's records, which come in the order of their times, into a profile.
class PerfSession {
public:
    /// Both must outlive the session. The header may still be empty.
    PerfSession(const RecordingHeader& header, const PerfStreamOptions& options);

    void begin(uint64_t time);
    void handle(const PerfRecord& record, uint64_t time);
    /// Says that the records up to `time` have been handled.
    void reach(uint64_t time);
    void finish(std::optional<uint64_t> time);
    void read_kernel_names();
    void warn(std::string line) { warnings_.push_back(std::move(line)); }

    const Profile& profile();
    Profile take();
    uint64_t sample_count() const { return sample_count_; }
    const std::optional<Error>& data_failure() const { return output_.failure(); }

private:
    /// Counts that go into the info of the profile that is taken next.
    struct Span {
        uint64_t start = 0;
        uint64_t lost_before = 0;
        uint64_t bad_records = 0;
        uint64_t chains_at_depth_limit = 0;
        uint64_t snapshots_without_jvm = 0;
        uint64_t foreign_snapshots = 0;
        uint64_t chains_never_completed = 0;
        uint64_t time_without_stack = 0;
    };

    /// Since the recording began. perf reports each loss when it happens, and their sum again at the end.
    struct Losses {
        uint64_t reported = 0;
        uint64_t by_summary = 0;

        uint64_t total() const { return std::max(reported, by_summary); }
    };

    void start();
    bool handle_side_record(const PerfRecord& record, uint64_t time);
    void handle_sample(const SampleRecord& sample);
    void add_wait(pid_t pid, pid_t tid, const NamedStack* stack, uint64_t time, uint64_t length);
    std::optional<WaitLedger::Glimpse> look_at(pid_t pid, pid_t tid);
    JvmUnwinder* find_unwinder(RecordedProcess& process);
    PerfProfileBuilder& builder();
    bool is_wanted(pid_t pid) const { return options_.only_pid.value_or(pid) == pid; }
    void describe(Profile& profile) const;
    std::vector<std::string> span_warnings(const Profile& profile) const;

    const RecordingHeader& header_;
    const PerfStreamOptions& options_;
    Modules modules_;
    RecordedProcesses processes_{modules_};
    DataOutput output_;
    PlaceOptions place_options_;
    std::optional<EventChoice> choice_;
    std::optional<WaitLedger> waits_;
    std::optional<PerfProfileBuilder> builder_;
    WalkedStack walked_;
    Span span_;
    Losses losses_;
    DeferredChains deferred_{std::bind_front(&PerfSession::handle_sample, this)};
    std::vector<std::string> warnings_;
    uint64_t latest_time_ = 0;
    uint64_t drain_count_ = 0;
    uint64_t next_file_check_ = 0;
    uint64_t next_settling_ = 0;
    uint64_t sample_count_ = 0;
};

}  // namespace perf_java
