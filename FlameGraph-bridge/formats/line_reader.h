#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "formats/input.h"
#include "profile/profile_info.h"

namespace perf_java {

constexpr size_t max_line_length = size_t{16} << 20;
constexpr size_t max_text_stack_depth = 100'000;

/// The lines of a text as people save it: with CRLF, a byte order mark, trailing spaces or no final newline.
class LineReader {
public:
    explicit LineReader(Input& input) : input_{input} {}
    /// Takes the text of `input` from `next_lines`, which gives whole lines, and none at the end.
    LineReader(Input& input, std::function<std::string_view()> next_lines)
        : input_{input}, next_lines_{std::move(next_lines)} {}

    /// The next line, without the white space at its end. It lasts until the next call.
    /// Throws if it is longer than `max_line_length`.
    std::optional<std::string_view> next();

    /// The last line as it was, with its end.
    std::string_view raw_line() const { return raw_line_; }

    /// Where the next line begins, if it has been read.
    const char* place() const { return rest_.data(); }
    /// Passes over `lines`, which begin there.
    void skip(std::string_view lines, size_t count) {
        rest_.remove_prefix(lines.size());
        number_ += count;
    }

    /// Counts the last line as one that could not be read.
    void reject();
    /// Throws if a stack that reaches the last line has too many frames.
    void check_depth(size_t depth) const {
        if (depth > max_text_stack_depth) {
            throw_too_deep();
        }
    }

    /// Adds a warning for the rejected lines, and one for a gzip stream that was cut.
    void add_warnings(ProfileInfo& info) const;
    /// Says that the text, which is in `format`, held nothing to count.
    [[noreturn]] void throw_no_samples(std::string_view format) const;

private:
    size_t read_to_line_end();
    [[noreturn]] void throw_too_deep() const;

    Input& input_;
    std::function<std::string_view()> next_lines_;
    /// What `input_` last showed, and the part of it that is still to come.
    size_t shown_ = 0;
    std::string_view rest_;
    std::string_view raw_line_;
    uint64_t number_ = 0;
    uint64_t rejected_ = 0;
    std::string first_rejected_;
};

/// `line` without a byte order mark before it and white space after it.
std::string_view clean_line(std::string_view line);

}  // namespace perf_java
