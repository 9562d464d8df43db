#pragma once

#include <set>
#include <string>

#include "formats/perf_data/records.h"
#include "os/output_file.h"
#include "stacks/saved_chains.h"

namespace perf_java {

/// Writes a perf.data, whose samples have call chains in place of snapshots.
///
/// It has the file layout, since `perf report` gives the pipe layout neither its browser nor its column of
/// children.
///
/// It and its file of symbols appear with `commit`, or not at all. Only their owner may read them, as with
/// perf's own files, since they show where the kernel lies.
class ChainFile final : public ChainWriter {
public:
    /// A record has 16 bits for its size.
    static constexpr size_t longest_chain = 8000;

    /// Throws at once if a file cannot be written.
    ChainFile(const std::string& path, const std::optional<MapOptions>& map);

    /// Writes what the recording says of itself. `header` must last until `commit`. With `merged_event`, the
    /// recording's events become one of that name, whose samples have a period and no counters, raw data or
    /// branches.
    void start(const RecordingHeader& header, const std::string& merged_event);
    /// For a record of the kernel's that is no sample.
    void copy(const PerfRecord& record);
    /// The sample that the next `write_sample` is for. It is written once, however many counters it has.
    void expect(const SampleRecord* sample) { expected_ = sample; }
    /// Lets a reader sort and drop what it holds.
    void end_round();

    void write_sample(pid_t tid, const SavedChain& chain) override;
    void write_made_up(pid_t pid, pid_t tid, uint64_t time, uint64_t weight,
                       const SavedChain& chain) override;
    void commit() override;

private:
    void write(SampleRecord sample, const SavedChain& chain);
    void append(std::string_view bytes);
    void write_record(uint32_t type, uint16_t misc, std::string_view body);
    void write_events(const std::deque<PerfEvent>& events);
    void write_features();

    /// Both are dropped when a write fails.
    std::optional<OutputFile> data_;
    std::optional<OutputFile> symbols_;
    std::string recorded_symbols_path_;
    /// A random id for the file of symbols, so that it cannot be taken for that of another recording.
    std::string build_id_;
    /// The processes in which that file has been mapped.
    std::set<pid_t> mapped_;
    /// The made-up ids below this one have had their name written.
    pid_t next_unnamed_id_ = first_made_up_id;
    const SampleRecord* expected_ = nullptr;
    bool has_samples_ = false;
    const RecordingHeader* header_ = nullptr;
    PerfEvent first_event_;
    FileHeader head_{};
    std::map<uint64_t, std::string> features_;
    bool is_round_empty_ = true;
    std::string body_;
};

}  // namespace perf_java
