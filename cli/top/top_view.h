#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cli/top/recent_samples.h"
#include "profile/pattern.h"

namespace perf_java {

enum class TopOrder : uint8_t { self, total, name };

/// Throws UsageError.
TopOrder parse_top_order(std::string_view name);

struct TopOptions {
    std::chrono::nanoseconds window = std::chrono::seconds{30};
    TopOrder order = TopOrder::self;
    /// A regular expression for the rows' names. Case counts only if it has a capital.
    std::string filter;
    bool threads = false;
};

struct TopLine {
    enum class Style : uint8_t { plain, strong, heading, selected };

    /// Printable UTF-8.
    std::string text;
    Style style = Style::plain;
};

/// What `perf-java top` shows, and what its keys do. It knows no terminal.
class TopView {
public:
    /// Throws UsageError for a bad filter.
    explicit TopView(TopOptions options);

    void set_title(std::string title) { title_ = std::move(title); }
    void add(Profile stretch, std::chrono::nanoseconds length);
    /// Stays under the summary until the next one.
    void show_warning(std::string warning) { warning_ = std::move(warning); }

    /// Ends a pause.
    void resume();

    enum class Request : uint8_t { none, reset, quit };
    /// `key` is one byte, or "Up", "Down", "PageUp", "PageDown", "Home", "End", "Enter", "Escape" or
    /// "Backspace". After `reset` the caller drops the samples that it has not yet added.
    Request press(std::string_view key);

    /// At most `height` lines. Names are cut to fit `width`, and the rest is left to the terminal.
    std::vector<TopLine> lines(size_t width, size_t height);
    /// The summary and the table, with whole names. A `most_rows` of 0 is all.
    std::string snapshot(size_t most_rows) const;

private:
    const RecentSamples& shown() const { return paused_ ? *paused_ : live_; }
    void set_filter(std::string filter);
    void type_filter(std::string_view key);
    void list_rows();
    void move_selection(std::string_view key);

    std::string summary() const;
    std::string heading() const;
    std::string row_text(const TopRow& row, size_t width) const;
    std::vector<TopLine> detail_lines(size_t width, size_t height) const;
    std::string footer() const;

    TopOptions options_;
    RecentSamples live_;
    std::optional<RecentSamples> paused_;
    std::optional<Pattern> pattern_;
    bool is_typing_ = false;
    bool has_bad_filter_ = false;
    bool shows_details_ = true;
    std::string title_;
    std::string warning_;

    std::vector<TopRow> rows_;
    size_t selected_ = 0;
    /// Once the user has moved, the selection follows this name and thread id as the rows change places.
    std::optional<std::pair<std::string, int64_t>> followed_;
    size_t first_row_ = 0;
    size_t page_rows_ = 1;
};

}  // namespace perf_java
