#pragma once

#include <cstdint>
#include <forward_list>
#include <map>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace perf_java {

struct Symbol {
    uint64_t start = 0;
    uint64_t end = 0;
    /// As it is in the file, so perhaps mangled.
    std::string_view name;
};

/// The texts that symbols point into. They stay in place when the list is moved.
using SymbolTexts = std::forward_list<std::string>;

/// Names by address, or for an ELF file by the offset in it.
class SymbolTable {
public:
    SymbolTable() = default;
    /// `symbols` are sorted by their start. One may lie inside the one before it.
    SymbolTable(std::vector<Symbol> symbols, SymbolTexts texts);
    SymbolTable(SymbolTable&&) = default;
    SymbolTable& operator=(SymbolTable&&) = default;

    const Symbol* find(uint64_t address) const;
    std::span<const Symbol> symbols() const { return symbols_; }
    /// A number that no other symbol of any table has.
    uint64_t key_of(const Symbol& symbol) const { return first_key_ + (&symbol - symbols_.data()); }

private:
    std::vector<Symbol> symbols_;
    /// A search tree. The last level has the start of every 8th symbol, and each other every 8th of the next.
    std::vector<std::vector<uint64_t>> levels_;
    SymbolTexts texts_;
    uint64_t first_key_ = 0;
};

/// Adds a range that is not empty to those in `by_end`, which do not overlap, and cuts away what it covers.
template <typename Range>
void paint_over(std::map<uint64_t, Range>& by_end, const Range& range) {
    auto next = by_end.upper_bound(range.start);
    if (next != by_end.end() && next->second.start < range.start) {
        by_end.emplace(range.start, next->second).first->second.end = range.start;
    }
    next = by_end.erase(next, by_end.upper_bound(range.end));
    if (next != by_end.end()) {
        next->second.start = std::max(next->second.start, range.end);
    }
    by_end.emplace_hint(next, range.end, range);
}

/// Reads the lines `START SIZE NAME` of a JIT's map. Where they overlap, the later line counts.
SymbolTable parse_jit_map(std::string text);

/// Reads /proc/kallsyms. Empty if the kernel hides the addresses.
SymbolTable parse_kallsyms(std::string text);

/// A C++ name as perf prints it: demangled, without return type or arguments. Any other name as it is.
std::string native_name(std::string_view symbol);

}  // namespace perf_java
