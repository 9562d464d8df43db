#include "stacks/symbols/symbol_table.h"

#include <algorithm>
#include <atomic>
#include <boost/core/demangle.hpp>
#include <charconv>
#include <optional>
#include <ranges>

namespace perf_java {
namespace {

constexpr size_t symbols_in_a_block = 16;

/// Takes a number and the blanks after it from the front of `line`.
std::optional<uint64_t> take_hex_field(std::string_view& line) {
    line.remove_prefix(line.starts_with("0x") ? 2 : 0);
    uint64_t value = 0;
    const auto [digits_end, error] = std::from_chars(line.data(), line.data() + line.size(), value, 16);
    line.remove_prefix(digits_end - line.data());
    const size_t blanks =
        std::ranges::find_if(line, [](char c) { return c != ' ' && c != '\t'; }) - line.begin();
    line.remove_prefix(blanks);
    return error == std::errc{} && blanks > 0 ? std::optional{value} : std::nullopt;
}

std::string_view take_symbol_line(std::string_view& text) {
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
    for (size_t index = 0; index < symbols_.size(); index += symbols_in_a_block) {
        block_starts_.push_back(symbols_[index].start);
    }
}

const Symbol* SymbolTable::find(uint64_t address) const {
    const size_t blocks = std::ranges::upper_bound(block_starts_, address) - block_starts_.begin();
    auto next =
        symbols_.begin() + static_cast<ptrdiff_t>(blocks == 0 ? 0 : (blocks - 1) * symbols_in_a_block);
    next = std::find_if(next, symbols_.end(), [&](const Symbol& symbol) { return symbol.start > address; });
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
    symbols.reserve(rest.size() / 64);
    while (!rest.empty()) {
        std::string_view line = take_symbol_line(rest);
        const auto start = take_hex_field(line);
        const auto size = take_hex_field(line);
        line = line.substr(0, line.find_last_not_of(" \t\r") + 1);
        if (start && size && *start + *size > *start && !line.empty()) {
            symbols.push_back({*start, *start + *size, line});
        }
    }
    sort_by_start(symbols);
    const auto overlap = [](const Symbol& left, const Symbol& right) { return left.end > right.start; };
    if (std::ranges::adjacent_find(symbols, overlap) != symbols.end()) {
        std::ranges::sort(symbols, {}, [](const Symbol& symbol) { return symbol.name.data(); });
        symbols = without_overlaps(symbols);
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
