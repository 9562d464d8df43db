#pragma once

#include "formats/format.h"
#include "formats/perf_data/perf_source.h"

namespace perf_java {

/// Whether a file that starts with `head` is a perf.data, of either byte order. Needs 8 bytes.
bool looks_like_perf_data(std::string_view head);

/// A perf.data in either layout. It gives its records as soon as their order is certain.
class PerfDataFile final : public PerfSource {
public:
    /// `input` must outlive this object. Throws if it is no perf.data.
    PerfDataFile(Input& input, PerfSourceOptions options);

    Progress take_in(std::chrono::nanoseconds timeout) override;
    void give_rest() override;
    std::vector<std::string> warnings() const override;

private:
    void end_round() override { queue_.end_round(); }

    Input& input_;
    /// A stream in the file layout is put on disk first.
    Fd spool_;
    /// -1 for the pipe layout.
    int file_ = -1;
    uint64_t bytes_read_ = 0;
    std::string buffer_;
};

Recording read_perf_data(Input& input, const ReadOptions& options);

}  // namespace perf_java
