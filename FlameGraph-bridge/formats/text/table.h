#pragma once

#include <optional>
#include <string>
#include <vector>

#include "profile/profile.h"

/// The pieces of the text views.
namespace perf_java {

/// Columns as wide as their content. The last is never padded, so a long name pushes nothing aside.
class TextTable {
public:
    /// A heading that starts with `<` is of a column that is aligned left. The last column always is.
    explicit TextTable(std::vector<std::string> headings);

    /// The cells may hold any bytes. They are made printable.
    void add(std::vector<std::string> cells);
    /// With a line that counts the `omitted` rows, if there are any.
    std::string text(size_t omitted = 0) const;

private:
    std::vector<bool> is_left_;
    std::vector<std::vector<std::string>> rows_;
};

/// "12.3%".
std::string share_text(uint64_t part, uint64_t whole);

/// The heading of a column of `short_amount`s: "samples", "time", "bytes".
std::string amount_heading(const Metric& metric);

/// How many of `count` rows to show, given --limit and the view's own number.
size_t rows_to_show(size_t count, std::optional<int> limit, int usual);

}  // namespace perf_java
