#include "cli/top/top_view.h"

#include <fmt/core.h>

#include <algorithm>
#include <tuple>

#include "formats/text/calls_view.h"
#include "formats/text/table.h"
#include "os/clock.h"
#include "os/error.h"
#include "os/text.h"
#include "profile/units.h"

namespace perf_java {
namespace {

/// In the order of `TopOrder` and of `FrameKind`.
constexpr std::string_view order_names[] = {"self", "total", "name"};
constexpr std::string_view call_order_names[] = {"calls", "self time", "name"};
constexpr std::string_view kind_names[] = {"",     "compiled", "inlined", "interp",
                                           "stub", "native",   "kernel",  ""};

bool continues_character(char byte) {
    return (byte & 0xc0) == 0x80;
}

/// `start`, then as much of the name's end as fits, since the class and the method are there.
std::string with_name(const std::string& start, std::string_view name, size_t width) {
    constexpr size_t least_room = 12;
    const size_t room = std::max(width, start.size() + least_room) - start.size();
    const std::string text = printable(name);
    size_t characters = std::ranges::count_if(text, std::not_fn(continues_character));
    if (characters <= room) {
        return start + text;
    }
    size_t from = text.size();
    for (characters = 2; characters < room; characters += continues_character(text[from]) ? 0 : 1) {
        --from;
    }
    return start + ".." + text.substr(from);
}

void sort_rows(std::vector<TopRow>& rows, TopOrder order) {
    std::ranges::sort(rows, {}, [&](const TopRow& row) {
        const uint64_t first = order == TopOrder::self ? row.self : order == TopOrder::total ? row.total : 0;
        return std::tuple{~first, order == TopOrder::name ? 0 : ~row.total, row.name, row.tid};
    });
}

}  // namespace

TopOrder parse_top_order(std::string_view name) {
    const auto* found = std::ranges::find(order_names, name);
    if (found == std::end(order_names)) {
        throw UsageError{fmt::format("--sort cannot take '{}'", name), "Use self, total or name."};
    }
    return static_cast<TopOrder>(found - std::begin(order_names));
}

TopView::TopView(TopOptions options) : options_{std::move(options)}, live_{options_.window} {
    set_filter(options_.filter);
}

void TopView::set_filter(std::string filter) {
    options_.filter = std::move(filter);
    // First as it was typed, so that a message repeats that.
    pattern_ = Pattern{options_.filter, "--filter"};
    if (std::ranges::none_of(options_.filter, [](char c) { return c >= 'A' && c <= 'Z'; })) {
        pattern_ = Pattern{"(?i)" + options_.filter, "--filter"};
    }
}

void TopView::add(Profile stretch, std::chrono::nanoseconds length) {
    live_.add(std::move(stretch), length);
    if (!paused_) {
        list_rows();
    }
}

void TopView::resume() {
    paused_.reset();
    list_rows();
}

void TopView::list_rows() {
    rows_ = options_.threads ? shown().threads() : shown().methods();
    if (!options_.filter.empty()) {
        std::erase_if(rows_, [&](const TopRow& row) { return !pattern_->matches(row.name); });
    }
    sort_rows(rows_, options_.order);
    const auto found = std::ranges::find_if(rows_, [&](const TopRow& row) {
        return followed_ && (options_.threads ? row.tid == followed_->second : row.name == followed_->first);
    });
    selected_ = found == rows_.end() ? 0 : found - rows_.begin();
}

void TopView::type_filter(std::string_view key) {
    std::string filter = key == "Escape" ? "" : options_.filter;
    if (key == "Backspace") {
        while (!filter.empty() && continues_character(filter.back())) {
            filter.pop_back();
        }
        filter.resize(filter.empty() ? 0 : filter.size() - 1);
    } else if (key.size() == 1 && static_cast<unsigned char>(key[0]) >= ' ') {
        filter += key;
    }
    has_bad_filter_ = failure_of([&] { set_filter(filter); }).has_value();
    is_typing_ = has_bad_filter_ || (key != "Enter" && key != "Escape");
}

void TopView::move_selection(std::string_view key) {
    const size_t step = key == "Home" || key == "End" ? rows_.size()
                        : key.starts_with("Page")     ? page_rows_
                                                      : 1;
    if (key == "Up" || key == "k" || key == "PageUp" || key == "Home") {
        selected_ -= std::min(selected_, step);
    } else if (key == "Down" || key == "j" || key == "PageDown" || key == "End") {
        selected_ = std::min(selected_ + step, rows_.size() - 1);
    } else {
        return;
    }
    followed_.emplace(rows_[selected_].name, rows_[selected_].tid);
}

TopView::Request TopView::press(std::string_view key) {
    Request request = Request::none;
    if (is_typing_ || key == "Escape") {
        type_filter(key);
    } else if (key == "q") {
        return Request::quit;
    } else if (key == "/") {
        is_typing_ = true;
    } else if (key == "s") {
        options_.order =
            static_cast<TopOrder>((static_cast<size_t>(options_.order) + 1) % std::size(order_names));
        followed_.reset();
    } else if (key == "t") {
        options_.threads = !options_.threads;
        followed_.reset();
        set_filter("");
    } else if (key == "p" || key == " ") {
        paused_ = paused_ ? std::nullopt : std::optional{live_};
    } else if (key == "r") {
        live_.clear();
        paused_.reset();
        request = Request::reset;
    } else if (key == "c" || key == "Enter") {
        shows_details_ = !shows_details_;
    } else {
        if (!rows_.empty()) {
            move_selection(key);
        }
        return request;
    }
    list_rows();
    return request;
}

std::string TopView::summary() const {
    const RecentSamples& samples = shown();
    return fmt::format(
        "{}{} in the last {:.1f} s, {} lost, {} cut, by {}{}", paused_ ? "PAUSED  " : "",
        amount_with_unit(samples.total(), samples.metric()), in_seconds(samples.length()),
        with_commas(samples.count(&ProfileInfo::lost_samples)),
        with_commas(samples.count(&ProfileInfo::cut_stacks)),
        (samples.counts_calls() && !options_.threads ? call_order_names
                                                     : order_names)[static_cast<size_t>(options_.order)],
        options_.filter.empty() ? "" : ", matching " + printable(options_.filter));
}

std::string TopView::heading() const {
    const std::string amount = printable(amount_heading(shown().metric()));
    if (shown().counts_calls() && !options_.threads) {
        return fmt::format("{:>6} {:>9} {:>10}  method", "share", amount, "self time");
    }
    return options_.threads
               ? fmt::format("{:>6} {:>9} {:>8}  {:<24}  hottest method", "share", amount, "tid", "thread")
               : fmt::format("{:>6} {:>9} {:>7}  {:<8}  method", "self", amount, "total", "kind");
}

std::string TopView::row_text(const TopRow& row, size_t width) const {
    const uint64_t total = shown().total();
    const std::string start =
        fmt::format("{:>6} {:>9} ", share_text(row.self, total), short_amount(row.self, shown().metric()));
    if (options_.threads) {
        const std::string name = with_name("", row.name, width == SIZE_MAX ? width : 24);
        return with_name(
            fmt::format("{}{:>8}  {:<24}  ", start, row.tid < -1 ? "virtual" : std::to_string(row.tid), name),
            row.hottest, width);
    }
    if (shown().counts_calls()) {
        return with_name(fmt::format("{}{:>10}  ", start, call_time_text(row.total)), row.name, width);
    }
    return with_name(fmt::format("{}{:>7}  {:<8}  ", start, share_text(row.total, total),
                                 kind_names[static_cast<size_t>(row.kind)]),
                     row.name, width);
}

std::vector<TopLine> TopView::detail_lines(size_t width, size_t height) const {
    const TopRow& row = rows_[selected_];
    std::vector<TopRow> parts = options_.threads ? shown().leaves_of(row) : shown().callers_of(row.name);
    sort_rows(parts, TopOrder::total);
    std::vector<TopLine> lines{
        {with_name(options_.threads ? "Methods, by self, of " : "Callers of ", row.name, width),
         TopLine::Style::heading}};
    for (const TopRow& part : std::span{parts}.first(std::min(parts.size(), height - 1))) {
        lines.push_back({with_name(fmt::format("{:>6} {:>9}  ", share_text(part.total, shown().total()),
                                               short_amount(part.total, shown().metric())),
                                   part.name, width)});
    }
    lines.resize(height);
    return lines;
}

std::string TopView::footer() const {
    if (is_typing_) {
        return fmt::format(
            "Filter: {}_   {}", printable(options_.filter),
            has_bad_filter_ ? "(not a whole regular expression)" : "(Enter keeps it, Esc drops it)");
    }
    return fmt::format("q quit  s sort  / filter  p {}  r reset  t {}  c {}  arrows select",
                       paused_ ? "go on" : "pause", options_.threads ? "methods" : "threads",
                       options_.threads ? "details" : "callers");
}

std::vector<TopLine> TopView::lines(size_t width, size_t height) {
    using Style = TopLine::Style;
    std::vector<TopLine> lines{{printable(title_), Style::strong}, {summary()}};
    if (!warning_.empty()) {
        lines.push_back({"warning: " + printable(warning_)});
    }
    lines.push_back({heading(), Style::heading});
    const size_t detail_height =
        shows_details_ && !rows_.empty() && height >= 14 ? std::min<size_t>(height / 4, 9) : 0;
    const size_t table_end = std::max(height, lines.size() + 2) - 1 - detail_height;
    page_rows_ = table_end - lines.size();
    first_row_ = std::min(first_row_, rows_.size() - std::min(rows_.size(), page_rows_));
    first_row_ = std::clamp(first_row_, selected_ - std::min(selected_, page_rows_ - 1), selected_);
    for (size_t row = first_row_; row < rows_.size() && lines.size() < table_end; ++row) {
        lines.push_back({row_text(rows_[row], width), row == selected_ ? Style::selected : Style::plain});
    }
    if (rows_.empty()) {
        lines.push_back({shown().total() == 0 ? "No samples yet." : "Nothing matches the filter."});
    }
    lines.resize(table_end);
    if (detail_height > 0) {
        std::ranges::move(detail_lines(width, detail_height), std::back_inserter(lines));
    }
    lines.push_back({footer(), Style::strong});
    lines.resize(height);
    return lines;
}

std::string TopView::snapshot(size_t most_rows) const {
    std::string text = fmt::format("{}\n{}\n{}\n", printable(title_), summary(), heading());
    for (const TopRow& row :
         std::span{rows_}.first(most_rows == 0 ? rows_.size() : std::min(most_rows, rows_.size()))) {
        text += row_text(row, SIZE_MAX) + '\n';
    }
    return text;
}

}  // namespace perf_java
