#pragma once

#include <cstdint>
#include <map>
#include <span>
#include <vector>

#include "protocol/hprof_threads.h"

namespace perf_java::hprof {

using TraceNumber = uint32_t;

/// The trace with no frames and no thread. The others follow it without a gap.
constexpr TraceNumber empty_trace = 300000;

struct Trace {
    /// Indexes for `TraceTable::frame`, from the innermost.
    std::vector<uint32_t> frames;
    ThreadNumber thread = 0;

    auto operator<=>(const Trace&) const = default;
};

/// The options `depth`, `lineno` and `thread`.
struct TraceDetail {
    uint32_t depth = 4;
    bool has_lines = true;
    bool has_threads = false;
};

/// Numbers the stacks of one file. Stacks that differ only in what the detail leaves out get one number, so
/// add up rows by that number.
class TraceTable {
public:
    explicit TraceTable(TraceDetail detail);

    /// `frames` begin with the innermost, and may be more than the depth.
    TraceNumber number(std::span<const TraceFrame> frames, ThreadNumber thread);

    const TraceDetail& detail() const { return detail_; }
    /// The number that the next new trace gets.
    TraceNumber end() const { return empty_trace + static_cast<TraceNumber>(traces_.size()); }
    const Trace& trace(TraceNumber number) const { return *traces_[number - empty_trace]; }
    const TraceFrame& frame(uint32_t index) const { return *frames_[index]; }

private:
    TraceDetail detail_;
    std::map<TraceFrame, uint32_t> frame_indexes_;
    std::vector<const TraceFrame*> frames_;
    std::map<Trace, TraceNumber> numbers_;
    std::vector<const Trace*> traces_;
};

}  // namespace perf_java::hprof
