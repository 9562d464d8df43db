#include "record/samplers/agent/agent_stacks.h"

#include <algorithm>

#include "jit/map_lines.h"

namespace perf_java {

AgentStacks::AgentStacks(const RecordOptions& options) : raw_names_{options.raw_names} {
    if (options.map_options) {
        map_options_ = parse_map_options(*options.map_options);
        // A frame's kind is data here.
        map_options_->annotate = false;
    }
}

void AgentStacks::add_method(FieldReader fields) {
    const uint64_t id = fields.number();
    KnownMethod known{{clean_name(fields.text()), clean_name(fields.text()), clean_name(fields.text()),
                       clean_name(fields.text())}};
    known.lines.resize(fields.count());
    for (auto& [bytecode_index, line] : known.lines) {
        bytecode_index = fields.number(UINT32_MAX);
        line = fields.number(UINT32_MAX);
    }
    std::ranges::sort(known.lines);
    known.method.first_line = known.lines.empty() ? 0 : known.lines.front().second;
    if (fields.ok()) {
        methods_[id] = std::move(known);
    }
}

void AgentStacks::forget_frames() {
    for (auto& [id, known] : methods_) {
        known.frames.clear();
    }
}

FrameId AgentStacks::frame_of(const StackSample::Call& call, Profile& profile) {
    const auto found = methods_.find(call.method);
    if (found == methods_.end()) {
        ++profile.info.unnamed_frames;
        return profile.intern_frame("[unknown]", FrameKind::label);
    }
    KnownMethod& known = found->second;
    const auto [frame, is_new] = known.frames.try_emplace(call.bytecode_index);
    if (is_new) {
        std::string name;
        if (map_options_) {
            append_map_name(name, known.method, *map_options_);
        } else {
            name = readable_name(known.method, raw_names_);
        }
        const auto next = std::ranges::upper_bound(known.lines, std::pair{call.bytecode_index, UINT32_MAX});
        // JVMTI does not say how a frame is being run.
        frame->second = profile.intern(Frame{profile.intern(name), FrameKind::compiled,
                                             profile.intern(known.method.source_file),
                                             next == known.lines.begin() ? 0 : std::prev(next)->second});
    }
    return frame->second;
}

StackId AgentStacks::stack_of(const StackSample& sample, Profile& profile) {
    StackId stack = empty_stack;
    if (sample.is_cut) {
        ++profile.info.cut_stacks;
        stack = profile.push(stack, profile.intern_frame(truncated_frame_name, FrameKind::label));
    }
    for (auto call = sample.calls.rbegin(); call != sample.calls.rend(); ++call) {
        stack = profile.push(stack, frame_of(*call, profile));
    }
    const std::string leaf = readable_class_name(sample.class_signature, raw_names_);
    return profile.push(stack, profile.intern_frame(leaf, FrameKind::label));
}

Sample carry_over(const Sample& sample, const Profile& from, Profile& to) {
    StackId stack = empty_stack;
    for (const FrameId id : from.frames_of(sample.stack)) {
        Frame frame = from.frames()[id];
        frame.name = to.intern(from.text(frame.name));
        frame.file = to.intern(from.text(frame.file));
        stack = to.push(stack, to.intern(frame));
    }
    Thread thread = from.threads()[sample.thread];
    thread.name = to.intern(from.text(thread.name));
    return {stack, to.intern(thread), sample.time};
}

}  // namespace perf_java
