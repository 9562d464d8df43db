#pragma once

#include <memory>
#include <optional>
#include <string>

#include "formats/perf_data/chain_file.h"
#include "os/error.h"
#include "stacks/processes.h"
#include "stacks/symbols/saved_names.h"

namespace perf_java {

/// The recording that a stream writes, with its names. Without a path, or after a failure, it does nothing.
class DataOutput {
public:
    /// Throws at once if `path` is not empty and cannot be written.
    explicit DataOutput(const std::string& path);

    bool is_open() const { return file_ != nullptr; }
    SavedNames* names() { return is_open() ? &names_ : nullptr; }
    const std::optional<Error>& failure() const { return failure_; }

    void start(const RecordingHeader& header, const std::string& merged_event);
    void copy(const PerfRecord& record);
    /// The sample's address and mode become those of the chain's leaf.
    void write(RecordedProcess& process, SampleRecord sample, std::span<const uint64_t> chain);
    void end_round();
    /// Makes the files appear, if there are samples.
    void commit();

private:
    template <typename Step>
    void attempt(const Step& step);

    std::unique_ptr<ChainFile> file_;
    SavedNames names_;
    bool has_samples_ = false;
    std::optional<Error> failure_;
};

}  // namespace perf_java
