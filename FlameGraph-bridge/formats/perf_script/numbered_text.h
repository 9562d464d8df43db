#pragma once

#include <array>
#include <span>
#include <string>
#include <vector>

#include "formats/input.h"
#include "os/work_ahead.h"
#include "profile/text_index.h"

namespace perf_java {

/// `perf script` text in blocks, with a number for each distinct line that starts with a tab.
///
/// Such lines are nearly all of the text. A second thread reads and numbers them, some blocks ahead of the
/// caller.
class NumberedText {
public:
    /// Neighbouring lines that start with a tab.
    struct Run {
        std::string_view lines;
        /// For `numbers_of`.
        size_t first = 0;
        size_t count = 0;
    };

    /// From the first block until the end, leave `input` alone.
    explicit NumberedText(Input& input) : input_{input} {}

    /// The next lines, which last until the next call. Empty at the end. They are whole, unless the input
    /// ends inside one or it is longer than `max_line_length`.
    std::string_view next_block();
    /// The lines that this block is the first to have, in the order of their numbers. They last.
    std::span<const std::string_view> new_lines() const { return blocks_[given_].new_lines; }
    /// The run that begins at this place in the block, or null. Places must be asked for in their order.
    const Run* run_at(const char* place);
    std::span<const uint32_t> numbers_of(const Run& run) const {
        return std::span{blocks_[given_].numbers}.subspan(run.first, run.count);
    }

private:
    struct alignas(64) Block {
        std::string buffer;
        std::string_view text;
        std::vector<Run> runs;
        std::vector<uint32_t> numbers;
        /// The numbers of the lines that had to be looked up.
        std::vector<uint32_t> unshared_numbers;
        std::vector<std::string_view> new_lines;
    };

    bool read(Block& block);
    std::string_view fill(std::span<char> room);
    void number(Block& block, std::string_view text);
    void add_run(Block& block, std::string_view lines, const Run& earlier);

    Input& input_;
    std::array<Block, 6> blocks_;
    size_t given_ = 0;
    size_t next_run_ = 0;

    // The second thread's, like the input.
    alignas(64) TextIndex index_;
    /// What the last block has left to the next.
    std::string carried_;
    bool has_ended_ = false;
    /// For each `thread_hint`, the last run in the block.
    std::array<size_t, 256> last_by_heading_{};
    /// The block's lines that had to be looked up.
    std::vector<std::string_view> unshared_;
    /// Last, so that its end is awaited before the others go.
    WorkAhead reading_{blocks_.size(), [this](size_t slot) { return read(blocks_[slot]); }};
};

}  // namespace perf_java
