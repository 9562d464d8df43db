#include <fmt/core.h>

#include <map>
#include <random>
#include <set>

#include "formats/folded/write.h"
#include "formats/read_profiles.h"
#include "profile/filter.h"
#include "profile/merge.h"
#include "profile/totals.h"
#include "tests/text/commands.h"

namespace perf_java::test {
namespace {

/// The model: each stack, root first, and its count.
using StackCounts = std::map<Words, uint64_t>;

/// The names start alike, and hold bytes on both sides of `;`, since that is where sorting can go wrong.
StackCounts random_stacks(uint32_t seed) {
    std::mt19937_64 random{seed};
    const Words names{"a", "a.b", "a.b.c", "a<b>", "ab", "a b", "a$", "é", "b", "B:f", "add", "#b"};
    StackCounts stacks;
    for (uint64_t count = 1 + random() % 60; count > 0; --count) {
        Words stack(1 + random() % 6);
        for (std::string& name : stack) {
            name = names[random() % (2 + seed % (names.size() - 1))];
        }
        stacks[stack] += 1 + random() % (seed % 4 == 0 ? uint64_t{1} << 55 : 5);
    }
    return stacks;
}

std::string sorted_folded(const StackCounts& stacks) {
    std::map<std::string, uint64_t> lines;
    for (const auto& [stack, count] : stacks) {
        lines[join(stack, ";")] = count;
    }
    std::string text;
    for (const auto& [stack, count] : lines) {
        text += fmt::format("{} {}\n", stack, count);
    }
    return text;
}

/// Each stack's count is split over two records, in random order.
std::string shuffled_text(const StackCounts& stacks, uint32_t seed,
                          const std::function<std::string(const Words&, uint64_t)>& spell) {
    Words records;
    for (const auto& [stack, count] : stacks) {
        records.push_back(spell(stack, count - count / 2));
        records.push_back(count > 1 ? spell(stack, count / 2) : "");
    }
    std::ranges::shuffle(records, std::mt19937{seed});
    return join(records, "");
}

std::string leaf_first(const Words& stack, std::string_view before, std::string_view after) {
    std::string rows;
    for (const std::string& name : stack) {
        rows.insert(0, fmt::format("{}{}{}\n", before, name, after));
    }
    return rows;
}

Profile profile_of(std::string_view text) {
    Input input{memory_file(text), "input"};
    Profile profile = read_profile(input);
    spell(profile, {});
    return profile;
}

std::string folded_text(const Profile& profile, const TreeOptions& options = {}) {
    const Fd file = memory_file();
    OutputFile output{"/dev/fd/" + std::to_string(file.get())};
    write_folded(profile, options, output);
    output.commit();
    return memory_file_content(file);
}

void for_each_seed(const std::function<void(uint32_t seed, const StackCounts&)>& check) {
    for (uint32_t seed = 1; seed <= 150 && !testing::Test::HasFailure(); ++seed) {
        SCOPED_TRACE(seed);
        check(seed, random_stacks(seed));
    }
}

TEST(TextProperties, EveryFormatReadsBackAsItWasWritten) {
    for_each_seed([](uint32_t seed, const StackCounts& stacks) {
        const std::string expected = sorted_folded(stacks);
        EXPECT_EQ(folded_text(profile_of(expected)), expected);
        const auto folded = [](const Words& stack, uint64_t count) {
            return sorted_folded({{stack, count}});
        };
        EXPECT_EQ(folded_text(profile_of(shuffled_text(stacks, seed, folded))), expected);
        const auto perf = [](const Words& stack, uint64_t count) {
            return fmt::format("app 1 1.000000: {} faults:\n{}\n", count,
                               leaf_first(stack, "\t 1f ", "+0x1 (/app)"));
        };
        EXPECT_EQ(folded_text(profile_of(shuffled_text(stacks, seed, perf))), expected);
        const auto dtrace = [](const Words& stack, uint64_t count) {
            return fmt::format("\n{}    {}\n", leaf_first(stack, "   ", "+0x1"), count);
        };
        EXPECT_EQ(folded_text(profile_of(shuffled_text(stacks, seed, dtrace))), expected);
    });
}

TEST(TextProperties, ReversingTurnsEachStackOver) {
    for_each_seed([](uint32_t, const StackCounts& stacks) {
        StackCounts reversed;
        for (const auto& [stack, count] : stacks) {
            reversed[{stack.rbegin(), stack.rend()}] = count;
        }
        EXPECT_EQ(folded_text(profile_of(sorted_folded(stacks)), {.reverse = true}), sorted_folded(reversed));
    });
}

TEST(TextProperties, AMethodsTotalCountsRecursionOnce) {
    for_each_seed([](uint32_t, const StackCounts& stacks) {
        std::map<std::string, std::pair<uint64_t, uint64_t>> expected;
        for (const auto& [stack, count] : stacks) {
            expected[stack.back()].first += count;
            for (const std::string& name : std::set<std::string>{stack.begin(), stack.end()}) {
                expected[name].second += count;
            }
        }
        const Profile profile = profile_of(sorted_folded(stacks));
        decltype(expected) found;
        for (const MethodTotal& method : method_totals(profile)) {
            found[std::string{profile.text(method.name)}] = {method.self, method.total};
        }
        EXPECT_EQ(found, expected);
    });
}

TEST(TextProperties, WhatIsIncludedAndWhatIsExcludedMergeIntoTheWhole) {
    for_each_seed([](uint32_t, StackCounts stacks) {
        ++stacks[{"a"}];
        ++stacks[{"other"}];
        const Profile whole = profile_of(sorted_folded(stacks));
        std::vector<NamedProfile> parts;
        parts.push_back({"in", *filtered(whole, {.include = {"^a$"}})});
        parts.push_back({"out", *filtered(whole, {.exclude = {"^a$"}})});
        EXPECT_EQ(folded_text(merged(std::move(parts))), sorted_folded(stacks));
    });
}

TEST(TextProperties, AComparisonHoldsBothSides) {
    for_each_seed([](uint32_t seed, const StackCounts& before) {
        const StackCounts after = random_stacks(seed + 1000);
        const Profile both =
            compared(profile_of(sorted_folded(before)), profile_of(sorted_folded(after)), false);
        EXPECT_EQ(folded_text(both, {.metric = 0}), sorted_folded(after));
        EXPECT_EQ(folded_text(both, {.metric = 1}), sorted_folded(before));
    });
}

TEST(Combining, TellsAKnownCommandFromAnUnknownOne) {
    std::optional<Profile> all;
    for (const char* command : {"Shop", ""}) {
        Profile part;
        part.add({}, 1);
        part.info.command = command;
        combine(all, part);
    }
    EXPECT_EQ(all->info.command, "several JVMs");
}

}  // namespace
}  // namespace perf_java::test
