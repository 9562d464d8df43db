#pragma once

#include <map>
#include <string>
#include <vector>

#include "formats/text/findings.h"
#include "profile/code_origin.h"

namespace perf_java::views {

TraceFrame trace_frame(const StackTables& tables, const Frame& frame);
/// As in a Java stack trace: `Cart.add(Cart.java:12)`.
std::string frame_text(const TraceFrame& frame);

/// The stacks under a table of single waits or calls, whose rows refer to them by number. Each goes from the
/// last Java frame to some way past the application's.
class JavaTraces {
public:
    explicit JavaTraces(const StackTables& tables) : tables_{tables}, origins_{frame_origins(tables)} {}

    /// Stacks that read the same share a number.
    size_t number_of(StackId stack);
    std::vector<Trace> take() { return std::move(traces_); }

private:
    Rows<TraceFrame> frames_of(StackId stack) const;

    const StackTables& tables_;
    std::vector<FrameOrigin> origins_;
    std::map<std::pair<std::vector<TraceFrame>, uint64_t>, size_t> numbers_;
    std::vector<Trace> traces_;
};

std::string stacks_text(std::span<const Trace> stacks);

}  // namespace perf_java::views
