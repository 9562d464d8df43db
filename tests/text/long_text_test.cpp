// `perf script` text that fills many of its reader's blocks, whose lines are numbered on a second thread.
#include <fmt/core.h>
#include <sched.h>

#include <map>
#include <random>

#include "tests/text/commands.h"

namespace perf_java::test {
namespace {

/// Threads whose stacks change at their leaves, with rows that end in each other's text.
struct LongText {
    LongText() {
        std::minstd_rand random;
        std::vector<std::vector<std::string>> stacks(5);
        std::map<std::string, int> counts;
        for (int sample = 0; sample < 6000; ++sample) {
            const size_t thread = random() % stacks.size();
            std::vector<std::string>& stack = stacks[thread];
            stack.resize(random() % (stack.size() + 1));
            // One stack is longer than a block.
            for (size_t more = sample == 3000 ? 60'000 : 1 + random() % 30; more > 0; --more) {
                stack.push_back(repeated("1 f\t", random() % 3) + "1 f" + std::to_string(random() % 3));
            }
            text += fmt::format("t{0} 1{0} {1}.{2:06}: 1 cycles:\n", thread, 9 + sample / 2000, sample);
            std::string line = fmt::format("t{}", thread);
            for (size_t depth = 0; depth < stack.size(); ++depth) {
                text += "\t" + stack[stack.size() - 1 - depth] + " (/usr/lib/a.so)\n";
                line += ";" + replaced(stack[depth].substr(2), "\t", "\\x09");
            }
            text += "\n";
            ++counts[line];
            stack.resize(std::min<size_t>(stack.size(), 40));
        }
        for (const auto& [line, count] : counts) {
            lines.push_back(fmt::format("{} {}", line, count));
        }
        std::ranges::sort(lines);
    }

    bool is_folded_as(const std::string& folded) const {
        std::vector<std::string_view> given = split(folded, "\n");
        std::ranges::sort(given);
        return std::ranges::equal(given, lines);
    }

    std::string text;
    std::vector<std::string> lines;
};

TEST(LongText, GivesItsStacksOnOneProcessorOrMore) {
    const LongText input;
    ASSERT_GT(input.text.size(), 5'000'000);

    EXPECT_TRUE(input.is_folded_as(output_of({"stackcollapse"}, input.text)));
    EXPECT_TRUE(input.is_folded_as(
        run_program({"taskset", "-c", std::to_string(sched_getcpu()), built("perf-java"), "stackcollapse"},
                    input.text)
            .out));
}

TEST(LongText, HasItsBadRowNamedByItsLine) {
    const std::string sample = "a 1 1.000000: 1 cycles:\n" + repeated("\t1 f (/a)\n", 8) + "\n";
    const std::string bad = "a 1 1.000000: 1 cycles:\n\t1 g (/a)\n\tno row\n\t1 f (/a)\n\n";

    const Finished run = run_perf_java({"stackcollapse"}, repeated(sample, 30'000) + bad + sample);

    EXPECT_EQ(run.out, "a" + repeated(";f", 8) + " 30001\na;f;g 1\n");
    EXPECT_THAT(run.err,
                HasSubstr("Left out 1 bad line of the standard input. The first is line 300003: no row"));
}

TEST(LongText, ThatIsDamagedLateInItsGzipIsRefused) {
    std::string packed = gzipped(repeated(shop_text(), 2000));
    packed[packed.size() - 6] ^= 1;

    EXPECT_THAT(refusal_of({"stackcollapse"}, packed), HasSubstr("is damaged"));
}

}  // namespace
}  // namespace perf_java::test
