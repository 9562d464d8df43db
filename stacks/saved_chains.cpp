#include "stacks/saved_chains.h"

#include <algorithm>

#include "jit/map_lines.h"

namespace perf_java {
namespace {

Method method_of(const JvmFrame& frame) {
    return {frame.class_signature, frame.name, frame.signature, frame.source_file, frame.first_line};
}

/// Hidden classes keep their numbers here. FrameNamer drops them unless raw names are wanted.
CodeName method_name(const Method& method, FrameKind kind, uint32_t line) {
    return {.name = readable_name(method, true), .kind = kind, .file = method.source_file, .line = line};
}

/// One byte of code that has this inline chain.
Code code_with_chain(std::span<const JvmFrame* const> frames) {
    Code code{.size = 1};
    for (uint32_t index = 0; index < frames.size(); ++index) {
        code.methods.push_back(std::make_shared<const Method>(method_of(*frames[index])));
        code.frames.push_back({{index}, index == 0 ? InlineFrame::no_caller : index - 1});
    }
    code.ranges.push_back({1, static_cast<uint32_t>(frames.size() - 1)});
    return code;
}

}  // namespace

std::vector<CodeName> names_in_code(const Code& code, uint64_t address,
                                    const std::optional<MapOptions>& options) {
    if (code.is_stub()) {
        return {{code.stub_name, FrameKind::stub}};
    }
    if (options) {
        return {{map_name_at(code, address, *options), FrameKind::compiled, true}};
    }
    std::vector<CodeName> names;
    for (const CodePosition& position : code.chain_at(address)) {
        const FrameKind kind = names.empty() ? FrameKind::compiled : FrameKind::inlined;
        names.push_back(method_name(*code.methods[position.method], kind, position.line));
    }
    return names;
}

std::vector<CodeName> names_of_frames(std::span<const JvmFrame* const> frames,
                                      const std::optional<MapOptions>& options) {
    const auto is_method = [](const JvmFrame* frame) { return !frame->class_signature.empty(); };
    if (options && std::ranges::all_of(frames, is_method)) {
        return {{map_name_at(code_with_chain(frames), 0, *options), frames.front()->kind, true}};
    }
    std::vector<CodeName> names;
    for (const JvmFrame* frame : frames) {
        names.push_back(is_method(frame) ? method_name(method_of(*frame), frame->kind, frame->line)
                                         : CodeName{frame->name, frame->kind, false, frame->is_unnamed});
    }
    return names;
}

}  // namespace perf_java
