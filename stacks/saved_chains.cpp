#include "stacks/saved_chains.h"

#include "jit/map_lines.h"

namespace perf_java {

CodeName ChainWriter::name_of(const StackTables& tables, std::span<const FrameId> frames) const {
    const Frame& first = tables.frames()[frames.front()];
    if (!map_ || first.method == empty_text) {
        return {.name = spelled_name(tables, first, {.raw = true}),
                .kind = first.kind,
                .file = std::string{tables.text(first.file)},
                .line = first.line,
                .descriptor = std::string{tables.text(first.descriptor)}};
    }
    // One byte of code that has this inline chain.
    Code code{.size = 1, .ranges = {{1, static_cast<uint32_t>(frames.size() - 1)}}};
    for (uint32_t index = 0; index < frames.size(); ++index) {
        code.methods.push_back(
            std::make_shared<const Method>(tables.method_of(tables.frames()[frames[index]])));
        code.frames.push_back({{index}, index == 0 ? InlineFrame::no_caller : index - 1});
    }
    return {.name = map_name_at(code, 0, *map_), .kind = first.kind, .is_from_map = true};
}

void ChainWriter::append_addresses(const StackTables& tables, std::span<const FrameId> frames,
                                   bool are_unnamed, std::vector<uint64_t>& addresses) {
    const auto is_method = [&](size_t index) { return tables.frames()[frames[index]].method != empty_text; };
    for (size_t count = 1; !frames.empty(); frames = frames.subspan(std::exchange(count, 1))) {
        // Such a map shows nothing that is inlined.
        if (map_ && map_->unfold == Unfold::none && tables.name(frames[0]) == inlined_code_frame_name) {
            continue;
        }
        StackId group = groups_.push(empty_stack, frames[0]);
        while (map_ && is_method(0) && count < frames.size() && is_method(count) &&
               tables.frames()[frames[count]].kind == FrameKind::inlined) {
            group = groups_.push(group, frames[count++]);
        }
        group_addresses_.resize(groups_.stacks().size());
        if (group_addresses_[group] == 0) {
            CodeName name = name_of(tables, frames.first(count));
            name.is_unnamed = are_unnamed;
            group_addresses_[group] = names.address_of(name);
        }
        addresses.push_back(group_addresses_[group]);
    }
}

pid_t ChainWriter::note_thread(const StackTables& tables, ThreadId thread, uint64_t time) {
    const auto& [pid, id, name_id, is_virtual] = tables.threads()[thread];
    const std::string_view name = tables.text(name_id);
    const pid_t tid =
        is_virtual
            ? made_up_ids_.try_emplace({pid, id, std::string{name}}, first_made_up_id + made_up_ids_.size())
                  .first->second
            : pid_t(id);
    if (std::vector<SavedNames::ThreadName>& known = names.thread_names[tid];
        known.empty() || known.back().name != name) {
        known.push_back({known.empty() ? 0 : std::max(time, known.back().since), std::string{name},
                         is_virtual ? std::optional{id} : std::nullopt});
    }
    return tid;
}

void ChainWriter::forget_frames() {
    groups_ = {};
    group_addresses_.clear();
}

}  // namespace perf_java
