#include "formats/hprof/read_traces.h"

#include <algorithm>

namespace perf_java::hprof_text {

void Traces::begin(const TraceLine& trace) {
    last_ = &(traces_[trace.id] = {.first = frames_.size(), .thread = trace.thread});
}

bool Traces::add_frame(std::string_view line) {
    if (line == "<empty>") {
        return true;
    }
    const auto [id, is_new] = known_lines_.intern(line);
    if (is_new) {
        const std::optional<FrameLine> parsed = parse_frame_line(line);
        frame_of_line_.push_back(parsed ? std::optional{frame_of(parsed->method, parsed->line)}
                                        : std::nullopt);
    }
    const std::optional<FrameId> frame = frame_of_line_[id];
    if (!frame || last_ == nullptr) {
        return false;
    }
    frames_.push_back(*frame);
    depth_ = std::max(depth_, ++last_->count);
    return true;
}

FrameId Traces::frame_of(const Method& method, uint32_t line) {
    return tables_.intern(method, {.kind = FrameKind::compiled, .line = line});
}

StackId Traces::cut_root() {
    return tables_.push(empty_stack, tables_.intern_frame(truncated_frame_name, FrameKind::label));
}

uint64_t Traces::method_key(FrameId id) const {
    return pack_ids(tables_.frames()[id].class_signature, tables_.frames()[id].method);
}

bool Traces::begins_a_thread(FrameId id) {
    if (places_.empty()) {
        for (const auto& [number, trace] : traces_) {
            for (size_t depth = 1; depth <= trace.count; ++depth) {
                Places& places = places_[method_key(frames_[trace.first + depth - 1])];
                places.has_a_caller |= depth < trace.count;
                places.ends_a_whole_trace |= depth == trace.count && depth < depth_;
            }
        }
    }
    const Frame& frame = tables_.frames()[id];
    const std::string_view method = tables_.text(frame.method);
    const bool is_usual =
        method == "main" || (method == "run" && tables_.text(frame.class_signature) == "Ljava/lang/Thread;");
    const Places& places = places_[method_key(id)];
    return !places.has_a_caller && (is_usual || (method == "run" && places.ends_a_whole_trace));
}

std::optional<Traces::Found> Traces::find(uint32_t id) {
    const auto found = traces_.find(id);
    if (found == traces_.end()) {
        return std::nullopt;
    }
    const Trace& trace = found->second;
    const std::span<const FrameId> frames = std::span{frames_}.subspan(trace.first, trace.count);
    Found result{.is_cut = !frames.empty() && frames.size() == depth_ && !begins_a_thread(frames.back())};
    StackId& stack = result.sample.stack = result.is_cut ? cut_root() : empty_stack;
    std::for_each(frames.rbegin(), frames.rend(), [&](FrameId frame) { stack = tables_.push(stack, frame); });
    if (trace.thread) {
        result.sample.thread =
            tables_.intern(Thread{-1, *trace.thread, tables_.intern(thread_names_[*trace.thread])});
    }
    return result;
}

}  // namespace perf_java::hprof_text
