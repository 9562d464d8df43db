#include "formats/text/table.h"

#include <fmt/core.h>

#include <algorithm>

#include "os/text.h"
#include "profile/units.h"

namespace perf_java {
namespace {

size_t cell_width(std::string_view cell) {
    return std::ranges::count_if(cell, [](char c) { return (c & 0xc0) != 0x80; });
}

}  // namespace

TextTable::TextTable(std::vector<std::string> headings) {
    for (std::string& heading : headings) {
        is_left_.push_back(heading.starts_with('<'));
        heading.erase(0, is_left_.back() ? 1 : 0);
    }
    add(std::move(headings));
}

void TextTable::add(std::vector<std::string> cells) {
    std::ranges::transform(cells, cells.begin(), printable);
    rows_.push_back(std::move(cells));
}

std::string TextTable::text(size_t omitted) const {
    // One huge name must not widen every row.
    constexpr size_t widest = 60;
    std::vector<size_t> widths(is_left_.size() - 1);
    for (const std::vector<std::string>& row : rows_) {
        for (size_t column = 0; column < widths.size(); ++column) {
            widths[column] = std::clamp(cell_width(row[column]), widths[column], widest);
        }
    }
    std::string text;
    for (const std::vector<std::string>& row : rows_) {
        for (size_t column = 0; column < widths.size(); ++column) {
            const std::string padding(widths[column] - std::min(widths[column], cell_width(row[column])),
                                      ' ');
            text += (is_left_[column] ? row[column] + padding : padding + row[column]) + "  ";
        }
        text += row.back();
        text.erase(text.find_last_not_of(' ') + 1);
        text += '\n';
    }
    return omitted == 0 ? text : text + fmt::format("({} more; --limit 0 shows all)\n", with_commas(omitted));
}

std::string share_text(uint64_t part, uint64_t whole) {
    return fmt::format("{:.1f}%", percent_of(part, whole));
}

std::string amount_heading(const Metric& metric) {
    return metric.unit == "nanoseconds" && metric.decimals == 0
               ? "time"
               : metric.unit.substr(metric.unit.starts_with('<') ? 1 : 0);
}

size_t rows_to_show(size_t count, std::optional<int> limit, int usual) {
    return limit == 0 ? count : std::min<size_t>(count, limit.value_or(usual));
}

}  // namespace perf_java
