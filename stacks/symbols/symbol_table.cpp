#include "stacks/symbols/symbol_table.h"

#include <algorithm>
#include <array>
#include <atomic>
#include <boost/core/demangle.hpp>
#include <functional>
#include <optional>
#include <ranges>
#include <utility>

#include "os/fresh_pages.h"
#include "os/prefetch.h"

namespace perf_java {
namespace {

constexpr size_t symbols_in_a_block = 8;

/// 16 for a byte that is no digit.
constexpr std::array<uint8_t, 256> hex_digit_values = [] {
    std::array<uint8_t, 256> values{};
    values.fill(16);
    for (uint8_t value = 0; value < 16; ++value) {
        values["0123456789abcdef"[value]] = values["0123456789ABCDEF"[value]] = value;
    }
    return values;
}();

/// Takes a number and the blanks after it from the front of `line`. std::from_chars is twice as slow.
inline std::optional<uint64_t> take_hex_field(std::string_view& line) {
    const char* const end = line.data() + line.size();
    const char* const digits = line.data() + (line.starts_with("0x") ? 2 : 0);
    const char* at = digits;
    uint64_t value = 0;
    uint64_t lost_bits = 0;
    for (; at != end && hex_digit_values[static_cast<uint8_t>(*at)] < 16; ++at) {
        lost_bits |= value;
        value = value << 4 | hex_digit_values[static_cast<uint8_t>(*at)];
    }
    const char* const blanks = at;
    while (at != end && (*at == ' ' || *at == '\t')) {
        ++at;
    }
    line = {at, end};
    return digits != blanks && blanks != at && lost_bits >> 60 == 0 ? std::optional{value} : std::nullopt;
}

/// Where the block of the next level begins that has `address`, from the block at `first` in this one. No
/// branch depends on the starts, since the processor could not predict it.
inline size_t descend(const std::vector<uint64_t>& starts, size_t first, uint64_t address) {
    const uint64_t* const block = &starts[first];
    size_t count = 0;
    if (first + symbols_in_a_block <= starts.size()) {
#pragma GCC unroll 8
        for (size_t index = 0; index < symbols_in_a_block; ++index) {
            count += block[index] <= address ? 1 : 0;
        }
    } else {
        count = std::upper_bound(block, starts.data() + starts.size(), address) - block;
    }
    return (first + count - 1) * symbols_in_a_block;
}

/// How many of the symbols start at or before `address`, which lies in the block at `first`.
size_t count_up_to(std::span<const Symbol> symbols, size_t first, uint64_t address) {
    size_t count = first;
    for (const Symbol& symbol :
         symbols.subspan(first, std::min(symbols_in_a_block, symbols.size() - first))) {
        count += symbol.start <= address ? 1 : 0;
    }
    return count;
}

template <typename Item, typename StartOf>
std::vector<uint64_t> starts_of_blocks(const std::vector<Item>& items, StartOf start_of) {
    std::vector<uint64_t> starts((items.size() + symbols_in_a_block - 1) / symbols_in_a_block);
    for (size_t block = 0; block < starts.size(); ++block) {
        starts[block] = std::invoke(start_of, items[block * symbols_in_a_block]);
    }
    return starts;
}

inline std::string_view take_symbol_line(std::string_view& text) {
    // A large map has left the cache by now, and the search for a line's end would wait for it.
    constexpr size_t ahead = 2048;
    if (text.size() > 2 * ahead) {
        prefetch_bytes(text.data() + ahead, 128);
    }
    const std::string_view line = text.substr(0, text.find('\n'));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    return line;
}

void sort_by_start(std::vector<Symbol>& symbols) {
    if (!std::ranges::is_sorted(symbols, {}, &Symbol::start)) {
        std::ranges::stable_sort(symbols, {}, &Symbol::start);
    }
}

std::vector<Symbol> without_overlaps(const std::vector<Symbol>& symbols) {
    std::map<uint64_t, Symbol> by_end;
    for (const Symbol& symbol : symbols) {
        paint_over(by_end, symbol);
    }
    const auto painted = std::views::values(by_end);
    return {painted.begin(), painted.end()};
}

/// The position of the bracket that matches the last character, or npos.
size_t opening_bracket(std::string_view text, char open) {
    int depth = 0;
    for (size_t at = text.size(); at-- > 0;) {
        depth += text[at] == text.back() ? 1 : text[at] == open ? -1 : 0;
        if (depth == 0) {
            return at;
        }
    }
    return std::string_view::npos;
}

/// Only the name of a template function begins with a type, which ends at the last space outside brackets.
std::string_view without_return_type(std::string_view name) {
    if (!name.ends_with('>')) {
        return name;
    }
    size_t start = 0;
    int depth = 0;
    for (size_t at = 0; at < name.size() && !(depth == 0 && name.substr(at).starts_with("operator")); ++at) {
        depth += name[at] == '<' || name[at] == '(' ? 1 : name[at] == '>' || name[at] == ')' ? -1 : 0;
        start = depth == 0 && name[at] == ' ' ? at + 1 : start;
    }
    return name.substr(start);
}

}  // namespace

SymbolTable::SymbolTable(std::vector<Symbol> symbols, SymbolTexts texts)
    : symbols_{std::move(symbols)}, texts_{std::move(texts)} {
    static std::atomic<uint64_t> next_key = 1;
    first_key_ = next_key.fetch_add(symbols_.size());
    levels_.push_back(starts_of_blocks(symbols_, &Symbol::start));
    while (levels_.front().size() > symbols_in_a_block) {
        levels_.insert(levels_.begin(), starts_of_blocks(levels_.front(), std::identity{}));
    }
}

const Symbol* SymbolTable::find(uint64_t address) const {
    if (symbols_.empty() || address < symbols_.front().start) {
        return nullptr;
    }
    size_t first = 0;
    for (const std::vector<uint64_t>& starts : levels_) {
        first = descend(starts, first, address);
    }
    auto next = symbols_.begin() + static_cast<ptrdiff_t>(count_up_to(symbols_, first, address));
    for (int tries = 0; tries < 2 && next != symbols_.begin(); ++tries) {
        if (address < (--next)->end) {
            return &*next;
        }
    }
    return nullptr;
}

SymbolTable parse_jit_map(std::string text) {
    SymbolTexts texts;
    std::string_view rest = texts.emplace_front(std::move(text));
    rest.remove_prefix(rest.starts_with("\xef\xbb\xbf") ? 3 : 0);
    std::vector<Symbol> symbols;
    // Of the room for short lines, only what long ones need is sure to be touched.
    symbols.reserve(rest.size() / 64);
    reserve_pages(symbols, rest.size() / 256);
    bool is_in_order = true;
    for (uint64_t last_end = 0; !rest.empty();) {
        std::string_view line = take_symbol_line(rest);
        const auto start = take_hex_field(line);
        const auto size = take_hex_field(line);
        while (line.ends_with(' ') || line.ends_with('\t') || line.ends_with('\r')) {
            line.remove_suffix(1);
        }
        if (start && size && *start + *size > *start && !line.empty()) {
            symbols.emplace_back() = {*start, *start + *size, line};
            is_in_order &= std::exchange(last_end, *start + *size) <= *start;
        }
    }
    if (!is_in_order) {
        sort_by_start(symbols);
        const auto overlap = [](const Symbol& left, const Symbol& right) { return left.end > right.start; };
        if (std::ranges::adjacent_find(symbols, overlap) != symbols.end()) {
            std::ranges::sort(symbols, {}, [](const Symbol& symbol) { return symbol.name.data(); });
            symbols = without_overlaps(symbols);
        }
    }
    return {std::move(symbols), std::move(texts)};
}

SymbolTable parse_kallsyms(std::string text) {
    // The last symbol of the kernel or of a module has no neighbour that tells its size.
    constexpr uint64_t largest_function = 256 << 10;
    SymbolTexts texts;
    std::string_view rest = texts.emplace_front(std::move(text));
    std::vector<Symbol> symbols;
    symbols.reserve(rest.size() / 32);
    reserve_pages(symbols, rest.size() / 48);
    while (!rest.empty()) {
        std::string_view line = take_symbol_line(rest);
        const uint64_t start = take_hex_field(line).value_or(0);
        if (start != 0 && line.size() > 2 && line[2] != '$' &&
            std::string_view{"tTwWdDbB"}.find(line[0]) != std::string_view::npos) {
            symbols.push_back({start, start + largest_function, line.substr(2, line.find('\t') - 2)});
        }
    }
    sort_by_start(symbols);
    // Of several names for one address, perf takes the last. The others end up empty.
    for (size_t index = 0; index + 1 < symbols.size(); ++index) {
        symbols[index].end = std::min(symbols[index].end, symbols[index + 1].start);
    }
    return {std::move(symbols), std::move(texts)};
}

std::string native_name(std::string_view symbol) {
    // The demangler's time and stack grow with the name.
    constexpr size_t longest_mangled_name = 4096;
    if (!symbol.starts_with("_Z") || symbol.size() > longest_mangled_name) {
        return std::string{symbol};
    }
    const std::string mangled{symbol.substr(0, symbol.find_first_of(".@"))};
    const std::string demangled = boost::core::demangle(mangled.c_str());
    if (demangled == mangled) {
        return std::string{symbol};
    }
    std::string_view name = demangled;
    const size_t close = name.rfind(')');
    if (close != std::string_view::npos && name.find("::", close) == std::string_view::npos &&
        name.find('>', close) == std::string_view::npos) {
        name = without_return_type(name.substr(0, opening_bracket(name.substr(0, close + 1), '(')));
    }
    return std::string{name}.append(symbol.ends_with("@plt") ? "@plt" : "");
}

}  // namespace perf_java
