// Looking up each of millions of lines would take longer than all the rest, so two things are done about it.
// A stack mostly ends in the same lines as its thread's last one, and one comparison of bytes from the end
// finds how many. The other lines of many stacks are then looked up together, so that their cache misses
// overlap. A heading only hints at which stack to compare with, and is not parsed here.
#include "formats/perf_script/numbered_text.h"

#include <algorithm>
#include <bit>
#include <cstring>

#include "formats/line_reader.h"
#include "formats/perf_script/lines.h"
#include "os/prefetch.h"

namespace perf_java {
namespace {

/// The compiler turns these into the vector instructions of either processor.
using Bytes16 [[gnu::vector_size(16)]] = char;

Bytes16 bytes_at(const char* place) {
    Bytes16 bytes;
    std::memcpy(&bytes, place, sizeof bytes);
    return bytes;
}

/// Whether `test` gives anything but zeros for any 16 of the 64 bytes from `at`.
template <typename Test>
bool any_of_64(size_t at, Test test) {
    const auto halves =
        std::bit_cast<std::array<uint64_t, 2>>(test(at) | test(at + 16) | test(at + 32) | test(at + 48));
    return (halves[0] | halves[1]) != 0;
}

/// The whole lines at the start of `text` that start with a tab, as the first does.
std::string_view tabbed_lines(std::string_view text) {
    const auto ends = [&](size_t at) {
        return (bytes_at(&text[at]) == '\n') & (bytes_at(&text[at + 1]) != '\t');
    };
    size_t at = 0;
    while (at + 64 < text.size() && !any_of_64(at, ends)) {
        at += 64;
    }
    for (at = text.find('\n', at); at < text.size() - 1; at = text.find('\n', at + 1)) {
        if (text[at + 1] != '\t') {
            return text.substr(0, at + 1);
        }
    }
    return text.substr(0, text.rfind('\n') + 1);
}

/// The size of the whole lines in `text`, without a last run that may go on, unless that is all of them.
size_t last_break_in(std::string_view text) {
    for (size_t at = text.rfind('\n'); at != std::string_view::npos; at = text.substr(0, at).rfind('\n')) {
        if (at + 1 < text.size() && text[at + 1] != '\t') {
            return at + 1;
        }
    }
    return text.rfind('\n') + 1;
}

/// The whole lines that both texts end in.
std::string_view common_last_lines(std::string_view lines, std::string_view other) {
    const size_t most = std::min(lines.size(), other.size());
    const char* const left = lines.data() + lines.size() - most;
    const char* const right = other.data() + other.size() - most;
    const auto differences = [&](size_t at) { return bytes_at(left + at) ^ bytes_at(right + at); };
    size_t start = most;
    while (start >= 64 && !any_of_64(start - 64, differences)) {
        start -= 64;
    }
    while (start >= 8 && std::memcmp(left + start - 8, right + start - 8, 8) == 0) {
        start -= 8;
    }
    while (start > 0 && left[start - 1] == right[start - 1]) {
        --start;
    }
    const std::string_view same{left + start, most - start};
    const auto starts_a_line_of = [&](std::string_view text) {
        return text.size() == same.size() || text[text.size() - same.size() - 1] == '\n';
    };
    return starts_a_line_of(lines) && starts_a_line_of(other) ? same : same.substr(same.find('\n') + 1);
}

}  // namespace

std::string_view NumberedText::next_block() {
    given_ = reading_.next();
    next_run_ = 0;
    // The second thread has more to do than this one, so it leaves the last step.
    Block& block = blocks_[given_];
    for (uint32_t& number : block.numbers) {
        number = block.unshared_numbers[number];
    }
    return block.text;
}

const NumberedText::Run* NumberedText::run_at(const char* place) {
    const std::vector<Run>& runs = blocks_[given_].runs;
    while (next_run_ < runs.size() && runs[next_run_].lines.data() < place) {
        ++next_run_;
    }
    if (next_run_ == runs.size() || runs[next_run_].lines.data() != place) {
        return nullptr;
    }
    // The heading before the run after next.
    if (next_run_ + 2 < runs.size()) {
        const std::string_view next = runs[next_run_ + 1].lines;
        const char* heading = next.data() + next.size();
        prefetch_bytes(heading, std::min<size_t>(runs[next_run_ + 2].lines.data() - heading, 128));
    }
    return &runs[next_run_];
}

/// Each piece is numbered while it is still in the processor's cache. Gives false at the end.
bool NumberedText::read(Block& block) {
    constexpr size_t piece_size = size_t{1} << 17;
    // Each block is small the first time, since most inputs are.
    const size_t block_size = block.buffer.empty() ? piece_size : 4 * piece_size;
    block.runs.clear();
    block.numbers.clear();
    unshared_.clear();
    block.unshared_numbers.clear();
    last_by_heading_.fill(SIZE_MAX);
    const size_t known = index_.texts().size();

    std::string& buffer = block.buffer;
    buffer.resize(std::max(buffer.size(), carried_.size()));
    size_t size = carried_.copy(buffer.data(), carried_.size());
    size_t done = 0;
    while (!has_ended_ && (done == 0 || size + piece_size <= buffer.size())) {
        if (done == 0) {
            // Nothing points into it yet.
            buffer.resize(std::max({buffer.size(), size + piece_size, block_size}));
        }
        const std::string_view piece = fill({&buffer[size], piece_size});
        const size_t whole = last_break_in(piece);
        size += piece.size();
        // At most a piece of what is left is whole lines.
        has_ended_ |= whole == 0 && size - done > max_line_length + piece_size;
        if (has_ended_ || whole > 0) {
            const size_t end = has_ended_ ? size : size - piece.size() + whole;
            number(block, {&buffer[done], end - done});
            done = end;
        }
    }
    block.text = {buffer.data(), done};
    carried_.assign(buffer, done, size - done);
    block.new_lines.assign(index_.texts().begin() + static_cast<ptrdiff_t>(known), index_.texts().end());
    return !has_ended_;
}

std::string_view NumberedText::fill(std::span<char> room) {
    size_t size = 0;
    while (size < room.size() && !has_ended_) {
        const size_t more = input_.read(room.subspan(size));
        size += more;
        has_ended_ = more == 0;
    }
    return {room.data(), size};
}

void NumberedText::number(Block& block, std::string_view text) {
    for (std::string_view heading; !text.empty();) {
        const std::string_view lines = text.starts_with('\t') ? tabbed_lines(text) : "";
        // What is too long is left to the line reader, which has the error for it.
        if (lines.empty() || lines.size() > max_line_length) {
            heading = lines.empty() ? text.substr(0, std::min(text.find('\n'), text.size() - 1) + 1) : lines;
            text.remove_prefix(heading.size());
            continue;
        }
        size_t& last = last_by_heading_[thread_hint(heading) % last_by_heading_.size()];
        const Run earlier = block.runs.empty() ? Run{} : block.runs[std::min(last, block.runs.size() - 1)];
        last = block.runs.size();
        add_run(block, lines, earlier);
        text.remove_prefix(lines.size());
    }
    const size_t first = block.unshared_numbers.size();
    block.unshared_numbers.resize(unshared_.size());
    index_.intern_all(std::span{unshared_}.subspan(first), std::span{block.unshared_numbers}.subspan(first));
}

/// For now, each line's number is the place in `unshared_` of a line that is the same.
void NumberedText::add_run(Block& block, std::string_view lines, const Run& earlier) {
    std::vector<uint32_t>& numbers = block.numbers;
    const size_t first = numbers.size();
    const size_t shared_size = common_last_lines(lines, earlier.lines).size();
    for (std::string_view rest = lines.substr(0, lines.size() - shared_size); !rest.empty();) {
        const size_t size = rest.find('\n') + 1;
        numbers.push_back(unshared_.size());
        unshared_.emplace_back(rest.data(), size);
        rest.remove_prefix(size);
    }
    size_t skipped = 0;
    for (size_t size = earlier.lines.size(); size > shared_size; ++skipped) {
        size -= unshared_[numbers[earlier.first + skipped]].size();
    }
    const size_t shared = earlier.count - skipped;
    numbers.resize(numbers.size() + shared);
    std::copy_n(numbers.data() + earlier.first + skipped, shared, numbers.data() + numbers.size() - shared);
    block.runs.push_back({lines, first, numbers.size() - first});
}

}  // namespace perf_java
