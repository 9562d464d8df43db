#include "formats/hprof/traces.h"

#include <algorithm>

namespace perf_java::hprof {

TraceTable::TraceTable(TraceDetail detail) : detail_{detail} {
    number({}, 0);
}

TraceNumber TraceTable::number(std::span<const TraceFrame> frames, ThreadNumber thread) {
    frames = frames.first(std::min<size_t>(frames.size(), detail_.depth));
    Trace trace{.thread = detail_.has_threads ? thread : 0};
    trace.frames.reserve(frames.size());
    for (TraceFrame frame : frames) {
        frame.method.first_line = 0;
        frame.line = detail_.has_lines ? frame.line : TraceFrame::unknown_line;
        const auto [entry, is_new] = frame_indexes_.try_emplace(std::move(frame), frames_.size());
        if (is_new) {
            frames_.push_back(&entry->first);
        }
        trace.frames.push_back(entry->second);
    }
    const auto [entry, is_new] = numbers_.try_emplace(std::move(trace), end());
    if (is_new) {
        traces_.push_back(&entry->first);
    }
    return entry->second;
}

}  // namespace perf_java::hprof
