#include "formats/line_reader.h"

#include <fmt/core.h>

#include "os/error.h"
#include "os/text.h"

namespace perf_java {

std::string_view clean_line(std::string_view line) {
    // Files that were joined have a mark in the middle.
    if (line.starts_with("\xef\xbb\xbf")) {
        line.remove_prefix(3);
    }
    while (!line.empty() && (line.back() == ' ' || (line.back() >= '\t' && line.back() <= '\r'))) {
        line.remove_suffix(1);
    }
    return line;
}

std::optional<std::string_view> LineReader::next() {
    const size_t newline = rest_.find('\n');
    const size_t length = newline != std::string_view::npos ? newline + 1 : read_to_line_end();
    if (length == 0) {
        return std::nullopt;
    }
    ++number_;
    if (length > max_line_length) {
        throw Error{
            fmt::format("Line {} of {} is longer than {} MiB", number_, input_.name(), max_line_length >> 20),
            "Check that this is the right file, and that its lines end in a newline."};
    }
    raw_line_ = rest_.substr(0, length);
    rest_.remove_prefix(length);
    return clean_line(raw_line_);
}

size_t LineReader::read_to_line_end() {
    if (next_lines_) {
        // A rest is a line without an end.
        rest_ = rest_.empty() ? next_lines_() : rest_;
        return rest_.empty() ? 0 : std::min(rest_.find('\n'), rest_.size() - 1) + 1;
    }
    input_.skip(shown_ - rest_.size());
    for (size_t searched = rest_.size();; searched = rest_.size()) {
        rest_ = input_.peek(searched + 1 + searched / 2);
        shown_ = rest_.size();
        if (const size_t newline = rest_.find('\n', searched); newline != std::string_view::npos) {
            return newline + 1;
        }
        if (rest_.size() == searched || rest_.size() > max_line_length) {
            return rest_.size();
        }
    }
}

void LineReader::reject() {
    if (rejected_++ == 0) {
        constexpr size_t shown_length = 80;
        const std::string_view line = trim(clean_line(raw_line_));
        first_rejected_ = fmt::format("line {}: {}{}", number_, printable(line.substr(0, shown_length)),
                                      line.size() > shown_length ? "..." : "");
    }
}

void LineReader::throw_too_deep() const {
    throw Error{fmt::format("The stack at line {} of {} has more than {} frames", number_, input_.name(),
                            with_commas(max_text_stack_depth)),
                "Check that this is the right file, or cut the stack."};
}

void LineReader::add_warnings(ProfileInfo& info) const {
    if (rejected_ > 0) {
        info.warnings.push_back(fmt::format("Left out {} bad line{} of {}. The first is {}",
                                            with_commas(rejected_), rejected_ == 1 ? "" : "s", input_.name(),
                                            first_rejected_));
    }
    if (input_.is_cut()) {
        info.warnings.push_back(
            fmt::format("{} is cut short. All that comes before the cut was read.", input_.name()));
    }
}

void LineReader::throw_no_samples(std::string_view format) const {
    throw Error{fmt::format("There are no samples in {}, which was read as {}{}", input_.name(), format,
                            rejected_ > 0 ? ". The first bad one is " + first_rejected_ : ""),
                "Check the step that wrote it. A program that is idle gives no samples."};
}

}  // namespace perf_java
