#include "read/perf_rows.h"

#include "read/line_reader.h"
#include "read/perf_lines.h"

namespace perf_java {

std::optional<PerfRows::RowId> PerfRows::find_or_add(std::string_view raw_line) {
    if (const auto found = ids_.find(raw_line); found != ids_.end()) {
        return found->second;
    }
    const std::optional<FrameText> text = parse_perf_row(clean_line(raw_line));
    return text ? std::optional{add(raw_line, raw_line.size(), *text)} : std::nullopt;
}

PerfRows::RowId PerfRows::with_source(RowId row, std::string_view source) {
    const std::string_view line = rows_[row].raw_line;
    // No line has a newline before its end, so this key is no line's.
    const std::string key = std::string{line}.append("\n").append(source).append("\n");
    if (const auto found = ids_.find(std::string_view{key}); found != ids_.end()) {
        return found->second;
    }
    FrameText text = *parse_perf_row(clean_line(line));
    text.source = source;
    return add(key, line.size(), text);
}

PerfRows::RowId PerfRows::add(std::string_view key, size_t line_length, FrameText text) {
    const bool has_module = !text.module.empty() || text.is_inlined;
    const bool is_unnamed = text.symbol.empty() || text.symbol == "[unknown]";
    constexpr uint64_t kernel_half = uint64_t{0xffff} << 48;
    if (!has_module && !is_unnamed && text.address >= kernel_half) {
        text.module = "[kernel.kallsyms]";
    }
    const std::string symbol_key =
        std::string{text.symbol}.append("\n").append(text.module).append("\n").append(text.source);
    FrameSpan& frames = frames_by_symbol_[symbol_key];
    if (frames.count == 0 || namer_.depends_on_address(text)) {
        frames.first = frames_.size();
        namer_.append_frames(text, frames_);
        frames.count = frames_.size() - frames.first;
    }
    const std::string_view stored = keys_.emplace_back(key);
    const auto id = static_cast<RowId>(rows_.size());
    rows_.push_back({stored.substr(0, line_length), frames, id, has_module, is_unnamed});
    ids_.emplace(stored, id);
    return id;
}

StackId PerfRows::stack_of(std::span<const RowId> rows) {
    size_t depth = 0;
    while (depth < rows.size() && depth < last_stack_.size() &&
           last_stack_[depth].first == rows[rows.size() - 1 - depth]) {
        ++depth;
    }
    last_stack_.resize(depth);
    StackId stack = depth == 0 ? empty_stack : last_stack_.back().second;
    for (; depth < rows.size(); ++depth) {
        const RowId row = rows[rows.size() - 1 - depth];
        for (const FrameId frame :
             std::span{frames_}.subspan(rows_[row].frames.first, rows_[row].frames.count)) {
            stack = profile_.push(stack, frame);
        }
        last_stack_.emplace_back(row, stack);
    }
    return stack;
}

}  // namespace perf_java
