#pragma once

#include "formats/perf_data/chain_file.h"
#include "formats/perf_data/deferred_chains.h"
#include "formats/perf_data/record_decoder.h"
#include "formats/perf_data/record_queue.h"
#include "formats/perf_data/repeated_records.h"
#include "formats/perf_data/running_process.h"
#include "stacks/sample_source.h"

namespace perf_java {

struct PerfSourceOptions {
    /// As `SourceInfo::name`.
    std::string name = "perf's output";
    /// The event that is wanted, or empty. For one that measures switches, such as `wall`, the recording's
    /// events make a single track.
    std::string event;
    /// Leaves out the samples of other processes. perf also follows the children of its target.
    std::optional<pid_t> only_pid;
    /// Where to keep a perf.data with whole call chains, or empty, and how that spells its methods.
    std::string data_path;
    std::optional<MapOptions> map_options;
};

/// Turns the records of `perf record` into typed ones. A subclass says where the bytes come from.
///
/// Each event gets a track, and the two kinds of core in a hybrid processor share theirs. Damage ends the
/// reading with a warning.
class PerfSource : public SampleSource {
public:
    void give_until(std::chrono::nanoseconds time) override;
    void give_rest() override;
    ChainWriter* chain_writer() override { return kept_.get(); }
    std::vector<std::string> warnings() const override;
    void forget_warnings() override { faults_ = {}; }

protected:
    /// Throws at once if `data_path` cannot be written.
    explicit PerfSource(PerfSourceOptions options);

    /// Takes the next bytes of the records, cut anywhere.
    void feed(std::string_view bytes) { decoder_.feed(bytes); }
    /// Takes a process's threads and mappings from /proc, for a perf that runs with `--synth=no`.
    void add_running_process(pid_t pid) { running_.emplace_back(pid); }
    /// Called where perf has emptied each of its buffers once more.
    virtual void end_round() {}
    /// One line on why the input ended early, or nothing.
    std::optional<std::string> early_end() const;

    RecordingHeader header_{info_.host};
    /// Where the records lie in the input.
    DataSection data_{pipe_header_size};
    RecordQueue queue_{std::bind_front(&PerfSource::translate, this)};
    /// Set by a subclass that knows the clock.
    std::optional<RepeatedRecords> repeats_;
    bool has_samples_ = false;
    bool has_snapshots_ = false;
    uint64_t lost_samples_ = 0;

private:
    static constexpr size_t no_track = SIZE_MAX;
    struct Faults {
        uint64_t bad_records = 0;
        uint64_t chains_at_depth_limit = 0;
        uint64_t foreign_snapshots = 0;
        uint64_t chains_never_completed = 0;
    };

    void accept(const PerfRecord& record);
    void start();
    void translate(const PerfRecord& record, uint64_t time);
    bool translate_side_record(const PerfRecord& record, uint64_t time);
    void give_sample(const SampleRecord& sample);
    void split_chain(const SampleRecord& sample, RawSample& raw);
    bool is_wanted(pid_t pid) const { return options_.only_pid.value_or(pid) == pid; }
    bool measures_switches() const { return info_.tracks[0].measures_switches; }

    PerfSourceOptions options_;
    std::unique_ptr<ChainFile> kept_;
    RecordDecoder decoder_{header_, std::bind_front(&PerfSource::accept, this)};
    DeferredChains deferred_{std::bind_front(&PerfSource::give_sample, this)};
    std::vector<RunningProcess> running_;
    /// By the event's index. Empty before the first record.
    std::vector<size_t> track_of_event_;
    /// By the counter's id.
    std::map<uint64_t, uint64_t> last_counts_;
    /// perf reports each loss when it happens, and their sum again at the end.
    uint64_t lost_one_by_one_ = 0;
    uint64_t lost_by_summary_ = 0;
    Faults faults_;
    bool has_ended_ = false;
    std::vector<uint64_t> kernel_chain_;
    std::vector<uint64_t> user_chain_;
};

}  // namespace perf_java
