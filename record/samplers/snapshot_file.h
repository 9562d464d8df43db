#pragma once

#include "formats/perf_data/chain_file.h"
#include "record/record_options.h"
#include "stacks/sample_source.h"

namespace perf_java {

/// The perf.data of a sampler that is not perf. It has the header and the records that perf would have made.
class SnapshotFile {
public:
    /// Throws at once if the file cannot be written.
    SnapshotFile(const RecordOptions& options, perf_event_attr counter, const SourceInfo& info);

    /// Call it for each record, before the converter gets that.
    void note(const RawRecord& record);
    ChainFile& chains() { return chains_; }

private:
    void note_kernel();

    ChainFile chains_;
    SampledHost host_;
    RecordingHeader header_{host_};
    SampleRecord sample_;
    std::string body_;
    /// A reader sorts by time, and takes no record that is older than the round before.
    uint64_t latest_time_ = 0;
};

}  // namespace perf_java
