#pragma once

#include <string>

#include "formats/perf_data/file_layout.h"
#include "formats/perf_data/records.h"
#include "os/output_file.h"

namespace perf_java {

/// Writes a perf.data, whose samples have call chains in place of snapshots.
///
/// It has the file layout, since `perf report` gives the pipe layout neither its browser nor its column of
/// children.
///
/// It and its file of symbols appear with `commit`, or not at all. Only their owner may read them, as with
/// perf's own files, since they show where the kernel lies.
class ChainFile {
public:
    /// A record has 16 bits for its size.
    static constexpr size_t longest_chain = 8000;

    /// Throws at once if a file cannot be written.
    ChainFile(const std::string& path, const std::string& symbols_path);

    /// Writes what the recording says of itself. With `merged_event`, the recording's events become one of
    /// that name, whose samples have a period and no counters, raw data or branches.
    void start(const RecordingHeader& header, const std::string& merged_event = {});

    /// For a record of the kernel's that is no sample.
    void copy(const PerfRecord& record);
    /// Points the addresses from `start` on at the file of symbols, in one process.
    void map_symbols(pid_t pid, uint64_t time, uint64_t start, uint64_t size);
    /// A sample without an event is one of the merged event.
    void write(SampleRecord sample);
    /// Lets a reader sort and drop what it holds.
    void end_round();

    /// What the file of symbols must have, so that it cannot be taken for that of another recording.
    const std::string& build_id() const { return build_id_; }
    void commit(std::string_view symbols);

private:
    void write_record(uint32_t type, uint16_t misc, std::string_view body);
    void write_events(const std::deque<PerfEvent>& events);
    void write_features();

    OutputFile data_;
    OutputFile symbols_;
    std::string recorded_symbols_path_;
    std::string build_id_;
    PerfEvent first_event_;
    FileHeader head_{};
    std::map<uint64_t, std::string> features_;
    bool is_round_empty_ = true;
    std::string body_;
};

}  // namespace perf_java
