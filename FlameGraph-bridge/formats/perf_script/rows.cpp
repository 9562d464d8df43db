#include "formats/perf_script/rows.h"

#include <array>

#include "formats/line_reader.h"
#include "formats/perf_script/lines.h"
#include "os/prefetch.h"

namespace perf_java {

std::optional<PerfRows::RowId> PerfRows::find_or_add(std::string_view raw_line) {
    const auto [key, is_new] = keys_.intern(raw_line);
    if (is_new) {
        const std::optional<SymbolText> text = parse_perf_row(clean_line(keys_.text(key)));
        keyed_.push_back(text ? add({keys_.text(key), *text}) : no_row);
    }
    return keyed_[key] == no_row ? std::nullopt : std::optional{keyed_[key]};
}

/// In batches, so that the cache misses of their lines overlap, and then those of their symbols.
void PerfRows::add_numbered(std::span<const std::string_view> raw_lines) {
    constexpr size_t batch_size = 32;
    std::vector<std::optional<Parsed>> rows;
    std::array<size_t, batch_size + 1> key_starts{};
    std::array<std::string_view, batch_size> keys;
    std::array<uint32_t, batch_size> symbols{};
    while (!raw_lines.empty()) {
        const auto batch = raw_lines.first(std::min(batch_size, raw_lines.size()));
        raw_lines = raw_lines.subspan(batch.size());
        for (const std::string_view line : batch) {
            prefetch_bytes(line.data(), std::min<size_t>(line.size(), 256));
        }
        rows.clear();
        symbol_keys_.clear();
        size_t count = 0;
        for (const std::string_view line : batch) {
            std::optional<Parsed>& row = rows.emplace_back();
            if (const std::optional<SymbolText> text = parse_perf_row(clean_line(line))) {
                row.emplace(line, *text).append_symbol_key(symbol_keys_);
                key_starts[++count] = symbol_keys_.size();
            }
        }
        for (size_t index = 0; index < count; ++index) {
            keys[index] = {&symbol_keys_[key_starts[index]], key_starts[index + 1] - key_starts[index]};
        }
        symbols_.intern_all(std::span{keys}.first(count), symbols);
        for (size_t next = 0; const std::optional<Parsed>& row : rows) {
            numbered_.push_back(row ? add(*row, symbols[next++]) : no_row);
        }
    }
}

bool PerfRows::append_numbered(std::span<const uint32_t> numbers, std::vector<RowId>& rows) const {
    const size_t first = rows.size();
    rows.insert(rows.end(), numbers.begin(), numbers.end());
    bool are_rows = true;
    for (RowId& row : std::span{rows}.subspan(first)) {
        row = numbered_[row];
        are_rows &= row != no_row;
    }
    rows.resize(are_rows ? rows.size() : first);
    return are_rows;
}

PerfRows::RowId PerfRows::with_source(RowId row, std::string_view source) {
    const std::string_view line = rows_[row].raw_line;
    // No line has a newline before its end, so this key is no line's.
    const auto [key, is_new] = keys_.intern(std::string{line}.append("\n").append(source).append("\n"));
    if (is_new) {
        SymbolText text = *parse_perf_row(clean_line(line));
        text.source = source;
        keyed_.push_back(add({line, text}));
    }
    return keyed_[key];
}

size_t PerfRows::take_steps(std::span<const RowId> stack, std::vector<SampleQueue::Step>& steps) const {
    steps.resize(stack.size());
    size_t unnamed = 0;
    for (auto next = steps.rbegin(); const RowId row : stack) {
        const RowStep found = step_of_row_[row];
        *next++ = found.step;
        unnamed += found.is_unnamed;
    }
    return unnamed;
}

PerfRows::Parsed::Parsed(std::string_view raw_line, SymbolText given)
    : row{raw_line, !given.module.empty() || given.is_inlined},
      text{given},
      is_unnamed{given.symbol.empty() || given.symbol == "[unknown]"} {
    constexpr uint64_t kernel_half = uint64_t{0xffff} << 48;
    if (!row.has_module && !is_unnamed && text.address >= kernel_half) {
        text.module = "[kernel.kallsyms]";
    }
}

void PerfRows::Parsed::append_symbol_key(std::string& keys) const {
    keys.append(text.symbol).append("\n").append(text.module).append("\n").append(text.source);
}

PerfRows::RowId PerfRows::add(const Parsed& parsed) {
    symbol_keys_.clear();
    parsed.append_symbol_key(symbol_keys_);
    return add(parsed, symbols_.intern(symbol_keys_).id);
}

PerfRows::RowId PerfRows::add(const Parsed& parsed, uint32_t symbol) {
    const bool is_new = symbol == step_of_symbol_.size();
    SampleQueue::Step& step = is_new ? step_of_symbol_.emplace_back() : step_of_symbol_[symbol];
    if (is_new || symbol_frames_.depends_on_address(parsed.text)) {
        frames_.clear();
        symbol_frames_.append_frames(parsed.text, frames_);
        step = queue_.define_step(frames_);
    }
    rows_.push_back(parsed.row);
    step_of_row_.push_back({step, parsed.is_unnamed});
    return rows_.size() - 1;
}

}  // namespace perf_java
