#include "formats/text/java_trace.h"

#include <fmt/core.h>

#include <algorithm>

#include "formats/text/facts.h"
#include "os/text.h"

namespace perf_java::views {

TraceFrame trace_frame(const StackTables& tables, const Frame& frame) {
    return {std::string{tables.text(frame.name)},
            unless_empty(frame.line == 0 ? "" : tables.text(frame.file)), unless_zero(frame.line)};
}

std::string frame_text(const TraceFrame& frame) {
    const std::string file = frame.file ? printable(*frame.file) + ':' : "line ";
    return printable(frame.name) + (frame.line ? fmt::format("({}{})", file, *frame.line) : "");
}

size_t JavaTraces::number_of(StackId stack) {
    Rows<TraceFrame> frames = frames_of(stack);
    const auto [trace, is_new] = numbers_.try_emplace({frames.shown, frames.omitted}, numbers_.size() + 1);
    if (is_new) {
        traces_.push_back({trace->second, std::move(frames)});
    }
    return trace->second;
}

Rows<TraceFrame> JavaTraces::frames_of(StackId stack) const {
    std::vector<FrameId> frames = tables_.frames_of(stack);
    const auto is_javas = [&](FrameId id) {
        return is_java(tables_.frames()[id].kind) || origins_[id].origin == Origin::leaf_class;
    };
    if (std::ranges::any_of(frames, is_javas)) {
        std::erase_if(frames,
                      [&](FrameId id) { return !is_javas(id) && !tables_.name(id).starts_with('['); });
    }
    std::ranges::reverse(frames);
    const auto own =
        std::ranges::find(frames, Origin::application, [&](FrameId id) { return origins_[id].origin; });
    const auto most_frames = static_cast<int>(own == frames.end() ? 0 : own - frames.begin()) + 10;
    return first_rows(frames, std::nullopt, most_frames,
                      [&](FrameId id) { return trace_frame(tables_, tables_.frames()[id]); });
}

std::string stacks_text(std::span<const Trace> stacks) {
    std::string text;
    for (const auto& [number, frames] : stacks) {
        text += fmt::format("\nStack {}\n", number);
        for (const TraceFrame& frame : frames.shown) {
            text += fmt::format("    {}\n", frame_text(frame));
        }
        text += frames.omitted == 0 ? "" : fmt::format("    ... {} more\n", frames.omitted);
    }
    return text;
}

}  // namespace perf_java::views
