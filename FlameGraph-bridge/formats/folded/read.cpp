// Folded text has a line for each stack: `root;caller;leaf COUNT`. Two things are known only after the last
// line: how many decimals the counts need, and whether each line has two counts, as difffolded's have. So the
// stacks are built at once, with a first count as part of the leaf's name, and the counts wait for the end.
#include <fmt/core.h>

#include <algorithm>
#include <cstring>

#include "formats/line_reader.h"
#include "formats/readers.h"
#include "os/error.h"
#include "os/text.h"
#include "profile/spelling.h"
#include "profile/text_index.h"
#include "stacks/symbols/symbol_text.h"

namespace perf_java {
namespace {

/// A count in billionths. Sums stay exact, where a double's would not past 2^53.
using FineCount = __uint128_t;
constexpr int finest_decimals = 9;

struct CountedText {
    std::string_view text;
    FineCount count = 0;
};

constexpr FineCount power_of_ten(int exponent) {
    return exponent == 0 ? 1 : 10 * power_of_ten(exponent - 1);
}

/// Takes "12" or "12.5" off the end of a line. Digits before the point must fit 64 bits.
std::optional<CountedText> take_count(std::string_view line) {
    const size_t space = line.find_last_not_of("0123456789.");
    if (space == std::string_view::npos || (line[space] != ' ' && line[space] != '\t')) {
        return std::nullopt;
    }
    const std::string_view number = line.substr(space + 1);
    const size_t point = std::min(number.find('.'), number.size());
    const std::optional<uint64_t> whole = parse_integer<uint64_t>(number.substr(0, point));
    if (!whole || number.find('.', point + 1) != std::string_view::npos) {
        return std::nullopt;
    }
    const std::string_view decimals = number.substr(std::min(point + 1, number.size()), finest_decimals);
    const FineCount fraction = parse_integer<uint32_t>(decimals).value_or(0);
    return CountedText{
        trim(line.substr(0, space)),
        *whole * power_of_ten(finest_decimals) + fraction * power_of_ten(finest_decimals - decimals.size())};
}

size_t common_prefix_length(std::string_view a, std::string_view b) {
    const size_t most = std::min(a.size(), b.size());
    size_t length = 0;
    for (const size_t step : {256, 16}) {
        while (length + step <= most && std::memcmp(a.data() + length, b.data() + length, step) == 0) {
            length += step;
        }
    }
    while (length < most && a[length] == b[length]) {
        ++length;
    }
    return length;
}

class FoldedReader {
public:
    FoldedReader(Input& input, const ReadOptions& options)
        : input_{input}, options_{options}, lines_{input} {}

    Profile read() {
        while (const std::optional<std::string_view> line = lines_.next()) {
            if (line->empty() || line->starts_with("# ") || *line == "#") {
                continue;
            }
            const std::optional<CountedText> counted = take_count(*line);
            if (counted && (options_.counts != FoldedCounts::two || take_count(counted->text))) {
                add_line(*counted);
            } else {
                lines_.reject();
            }
        }
        const bool has_two_numbers = !counts_.empty() && has_two_counts_;
        const bool seems_two = has_two_numbers && reads_as_comparison();
        const bool may_guess = options_.counts == FoldedCounts::either;
        if (options_.counts == FoldedCounts::two || (may_guess && seems_two)) {
            split_leaves();
        } else if (may_guess ? has_two_numbers : seems_two && options_.counts == FoldedCounts::one_expected) {
            profile_.info.warnings.push_back(fmt::format(
                "Each line of {} has two numbers, and the first was read as part of a name. {}",
                input_.name(),
                may_guess ? "Say which it is with --diff yes or --diff no."
                          : "If it is difffolded's output, draw it with `perf-java flamegraph`."));
        }
        add_samples();
        lines_.add_warnings(profile_.info);
        return std::move(profile_);
    }

private:
    struct StackCount {
        StackId stack;
        FineCount count;
    };
    /// A frame of the last line: where it ends there, and the stack that ends with it.
    struct Step {
        size_t end;
        StackId stack;
        uint32_t word;
    };
    /// A distinct text between semicolons. Most have one usual callee, which one comparison can confirm.
    struct FoldedWord {
        FrameId frame;
        uint32_t likely_callee;
    };

    void add_line(const CountedText& line) {
        const StackId stack = stack_of(line.text);
        const bool had_two_counts = std::exchange(has_two_counts_, has_two_counts_ && take_count(line.text));
        if (options_.detail != Detail::totals || had_two_counts) {
            counts_.push_back({stack, line.count});
            return;
        }
        place_of_stack_.resize(profile_.stacks().size());
        if (place_of_stack_[stack] == 0) {
            counts_.push_back({stack, 0});
            place_of_stack_[stack] = counts_.size();
        }
        counts_[place_of_stack_[stack] - 1].count += line.count;
    }

    /// Folded text is usually sorted, so a line starts as the last one did, and only its end is new.
    StackId stack_of(std::string_view text) {
        const size_t shared = common_prefix_length(text, last_text_);
        while (!steps_.empty() && steps_.back().end >= shared) {
            steps_.pop_back();
        }
        last_text_.resize(shared);
        last_text_ += text.substr(shared);
        StackId stack = steps_.empty() ? empty_stack : steps_.back().stack;
        // A `;` at the end of a stack starts no frame.
        for (size_t start = steps_.empty() ? 0 : steps_.back().end + 1; start < text.size();) {
            const uint32_t word = next_word(text.substr(start));
            const size_t end = start + word_texts_.text(word).size();
            stack = profile_.push(stack, words_[word].frame);
            steps_.push_back({end, stack, word});
            lines_.check_depth(steps_.size());
            start = end + 1;
        }
        return stack;
    }

    uint32_t next_word(std::string_view rest) {
        if (steps_.empty()) {
            return word_of(rest.substr(0, rest.find(';')));
        }
        const uint32_t caller = steps_.back().word;
        const std::string_view likely = word_texts_.text(words_[caller].likely_callee);
        if (rest.size() <= likely.size() || rest[likely.size()] != ';' || !rest.starts_with(likely)) {
            const uint32_t callee = word_of(rest.substr(0, rest.find(';')));
            words_[caller].likely_callee = callee;
        }
        return words_[caller].likely_callee;
    }

    uint32_t word_of(std::string_view text) {
        const auto [word, is_new] = word_texts_.intern(text);
        if (is_new) {
            words_.push_back({frame_of(text), word});
        }
        return word;
    }

    FrameId frame_of(std::string_view text) {
        std::string_view bare = text;
        const std::optional<FrameKind> marked = take_kind_suffix(bare);
        const FrameKind kind = marked.value_or(FrameKind::label);
        if (const std::optional<Method> method =
                options_.script ? std::nullopt : parse_folded_name(bare, is_java(kind))) {
            // The text stays as its name for now, since it may end in a count.
            return profile_.intern(*method, {profile_.intern(bare), marked.value_or(FrameKind::compiled)});
        }
        return profile_.intern_frame(options_.script ? text : without_symbol_version(bare), kind);
    }

    std::optional<CountedText> leaf_with_count(StackId stack) const {
        return take_count(profile_.name(profile_.stacks()[stack].frame));
    }

    /// Every line has two numbers. They are two counts unless the leaves are like `worker 7` and `worker 8`.
    bool reads_as_comparison() const {
        const std::optional<CountedText> first = leaf_with_count(counts_.front().stack);
        return first && std::ranges::any_of(counts_, [&](const StackCount& line) {
                   const std::optional<CountedText> leaf = leaf_with_count(line.stack);
                   return leaf && leaf->text != first->text;
               });
    }

    void split_leaves() {
        for (StackCount& line : counts_) {
            const CountedText leaf = leaf_with_count(line.stack).value_or(CountedText{});
            line.stack = profile_.push(profile_.stacks()[line.stack].parent, frame_of(leaf.text));
            earlier_counts_.push_back(leaf.count);
        }
    }

    /// As few decimals as keep every count exact, and fewer if the total would not fit.
    int decimals_to_keep() const {
        int decimals = 0;
        FineCount totals[2] = {};
        const auto add = [&](FineCount& total, FineCount count) {
            total += count;
            while (count % power_of_ten(finest_decimals - decimals) != 0) {
                ++decimals;
            }
        };
        for (size_t index = 0; index < counts_.size(); ++index) {
            add(totals[0], counts_[index].count);
            add(totals[1], earlier_counts_.empty() ? 0 : earlier_counts_[index]);
        }
        const auto fits = [&] {
            return std::max(totals[0], totals[1]) / power_of_ten(finest_decimals - decimals) <= UINT64_MAX;
        };
        while (decimals > 0 && !fits()) {
            --decimals;
        }
        if (!fits()) {
            throw Error{fmt::format("The counts in {} add up to more than 2^64", input_.name()),
                        "Scale them down."};
        }
        return decimals;
    }

    void add_samples() {
        const int decimals = decimals_to_keep();
        const FineCount unit = power_of_ten(finest_decimals - decimals);
        const bool compares = !earlier_counts_.empty();
        std::vector<Metric> metrics{{compares ? "after" : "samples", "samples", decimals},
                                    {"before", "samples", decimals}};
        metrics.resize(compares ? 2 : 1);
        profile_ = profile_.emptied(metrics, std::min(options_.detail, Detail::order));
        for (size_t index = 0; index < counts_.size(); ++index) {
            const uint64_t values[] = {static_cast<uint64_t>(counts_[index].count / unit),
                                       static_cast<uint64_t>(compares ? earlier_counts_[index] / unit : 0)};
            profile_.add({counts_[index].stack}, values);
        }
        if (profile_.total() == 0 && profile_.total(metrics.size() - 1) == 0) {
            lines_.throw_no_samples("folded stacks");
        }
    }

    const Input& input_;
    const ReadOptions& options_;
    LineReader lines_;
    Profile profile_;

    TextIndex word_texts_;
    std::vector<FoldedWord> words_;
    std::string last_text_;
    std::vector<Step> steps_;

    std::vector<StackCount> counts_;
    std::vector<FineCount> earlier_counts_;
    /// For each stack whose lines are added up, one more than its index in `counts_`. Otherwise 0.
    std::vector<uint32_t> place_of_stack_;
    bool has_two_counts_ = true;
};

}  // namespace

bool ends_with_count(std::string_view line) {
    const std::optional<CountedText> counted = take_count(line);
    return counted && !counted->text.empty();
}

Recording read_folded(Input& input, const ReadOptions& options) {
    return Recording{FoldedReader{input, options}.read()};
}

}  // namespace perf_java
