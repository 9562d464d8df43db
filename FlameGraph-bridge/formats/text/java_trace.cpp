#include "formats/text/java_trace.h"

#include <fmt/core.h>

#include <algorithm>

#include "os/text.h"

namespace perf_java {

size_t JavaTraces::number_of(StackId stack) {
    const auto [trace, is_new] = numbers_.try_emplace(trace_text(stack), numbers_.size() + 1);
    text_ += is_new ? fmt::format("\nStack {}\n{}", trace->second, trace->first) : "";
    return trace->second;
}

std::string JavaTraces::trace_text(StackId stack) const {
    std::vector<FrameId> frames = tables_.frames_of(stack);
    const auto is_javas = [&](FrameId id) {
        return is_java(tables_.frames()[id].kind) || origins_[id].origin == Origin::leaf_class;
    };
    if (std::ranges::any_of(frames, is_javas)) {
        std::erase_if(frames,
                      [&](FrameId id) { return !is_javas(id) && !tables_.name(id).starts_with('['); });
    }
    const auto own = std::find_if(frames.rbegin(), frames.rend(),
                                  [&](FrameId id) { return origins_[id].origin == Origin::application; });
    const size_t most_frames = (own == frames.rend() ? 0 : own - frames.rbegin()) + 10;
    std::string text;
    for (size_t depth = 0; depth < std::min(frames.size(), most_frames); ++depth) {
        const Frame& frame = tables_.frames()[frames[frames.size() - 1 - depth]];
        text += fmt::format(
            "    {}{}\n", printable(tables_.text(frame.name)),
            frame.line == 0 ? "" : fmt::format("({}:{})", printable(tables_.text(frame.file)), frame.line));
    }
    return frames.size() > most_frames ? fmt::format("{}    ... {} more\n", text, frames.size() - most_frames)
                                       : text;
}

}  // namespace perf_java
