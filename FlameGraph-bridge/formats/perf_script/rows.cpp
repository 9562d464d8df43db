#include "formats/perf_script/rows.h"

#include "formats/line_reader.h"
#include "formats/perf_script/lines.h"

namespace perf_java {

std::optional<PerfRows::RowId> PerfRows::find_or_add(std::string_view raw_line) {
    const auto [row, is_new] = keys_.intern(raw_line);
    if (is_new) {
        if (const std::optional<SymbolText> text = parse_perf_row(clean_line(raw_line))) {
            add(raw_line.size(), *text);
        } else {
            rows_.emplace_back();
        }
    }
    return rows_[row].raw_line.empty() ? std::nullopt : std::optional{row};
}

PerfRows::RowId PerfRows::with_source(RowId row, std::string_view source) {
    const std::string_view line = rows_[row].raw_line;
    // No line has a newline before its end, so this key is no line's.
    const auto [sourced, is_new] = keys_.intern(std::string{line}.append("\n").append(source).append("\n"));
    if (is_new) {
        SymbolText text = *parse_perf_row(clean_line(line));
        text.source = source;
        add(line.size(), text);
    }
    return sourced;
}

/// Adds the row for the newest key, whose first `line_length` bytes are the line.
void PerfRows::add(size_t line_length, SymbolText text) {
    const bool has_module = !text.module.empty() || text.is_inlined;
    const bool is_unnamed = text.symbol.empty() || text.symbol == "[unknown]";
    constexpr uint64_t kernel_half = uint64_t{0xffff} << 48;
    if (!has_module && !is_unnamed && text.address >= kernel_half) {
        text.module = "[kernel.kallsyms]";
    }
    symbol_key_.assign(text.symbol).append("\n").append(text.module).append("\n").append(text.source);
    const auto [symbol, is_new] = symbols_.intern(symbol_key_);
    FrameSpan& frames = is_new ? frames_of_symbol_.emplace_back() : frames_of_symbol_[symbol];
    if (is_new || symbol_frames_.depends_on_address(text)) {
        frames.first = frames_.size();
        symbol_frames_.append_frames(text, frames_);
        frames.count = frames_.size() - frames.first;
    }
    const auto id = static_cast<RowId>(rows_.size());
    rows_.push_back({keys_.text(id).substr(0, line_length), frames, id, has_module, is_unnamed});
}

}  // namespace perf_java
