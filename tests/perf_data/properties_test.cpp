#include <fmt/core.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <algorithm>

#include "os/text.h"
#include "stacks/symbols/symbol_table.h"
#include "tests/perf_data/reading.h"

namespace perf_java::test {
namespace {

/// From `least` to `most`, whatever size RapidCheck has reached.
size_t any_number(size_t least, size_t most) {
    return *rc::gen::resize(rc::kNominalSize, rc::gen::inRange(least, most + 1));
}

uint64_t any_fields() {
    uint64_t fields = usual_fields;
    for (const uint64_t field :
         {PERF_SAMPLE_IDENTIFIER, PERF_SAMPLE_ADDR, PERF_SAMPLE_ID, PERF_SAMPLE_STREAM_ID, PERF_SAMPLE_CPU,
          PERF_SAMPLE_READ, PERF_SAMPLE_RAW, PERF_SAMPLE_BRANCH_STACK, PERF_SAMPLE_REGS_USER,
          PERF_SAMPLE_STACK_USER, PERF_SAMPLE_WEIGHT, PERF_SAMPLE_DATA_SRC, PERF_SAMPLE_PHYS_ADDR}) {
        fields |= field * any_number(0, 1);
    }
    return fields;
}

/// Random samples of any sample type, with what they must add up to.
struct AnyRecording {
    AnyRecording() {
        const std::pair<uint64_t, const char*> methods[] = {
            {in_main, "Shop.main"}, {in_total, "Cart.total"}, {in_price, "Item.price"}};
        for (uint64_t round = 0, rounds = any_number(1, 5); round < rounds; ++round) {
            for (size_t left = any_number(1, 6); left > 0; --left) {
                // A record may be older than those of the round before.
                TestSample sample{.time = 100 * round + any_number(1, 199), .period = any_number(1, 1000)};
                std::string stack;
                for (size_t depth = any_number(1, 5); depth > 0; --depth) {
                    const auto& [address, name] = methods[any_number(0, 2)];
                    sample.user.insert(sample.user.begin(), address);
                    stack.append(stack.empty() ? "" : ";").append(name);
                }
                sample_ends.push_back(recording.sample(sample).data_size());
                stacks[stack] += sample.period;
            }
            recording.end_round();
        }
    }

    Recording recording =
        jvm_recording({{"page-faults", PERF_COUNT_SW_PAGE_FAULTS, any_fields(), any_number(0, 3)}});
    Stacks stacks;
    std::vector<size_t> sample_ends;
};

TEST(PerfDataProperty, AnySampleTypeLayoutAndCuttingGivesTheSameStacks) {
    const FileInTmp map{".map", jit_map};
    EXPECT_TRUE(rc::check([] {
        AnyRecording any;
        if (any_number(0, 1) == 1) {
            any.recording.compress(any_number(1, 300), 81 + 2 * any_number(0, 1));
        }
        const std::string bytes =
            any_number(0, 1) == 1 ? any.recording.file_layout() : any.recording.pipe_layout();
        const Profile profile = read_as_stream(bytes, any_number(1, 200), {.detail = Detail::times});
        RC_ASSERT(stacks_of(profile) == any.stacks);
        RC_ASSERT(profile.info.warnings.empty());
    }));
}

TEST(PerfDataProperty, ACutAnywhereKeepsEveryWholeSampleAndWarns) {
    const FileInTmp map{".map", jit_map};
    EXPECT_TRUE(rc::check([] {
        const AnyRecording any;
        const bool is_file = any_number(0, 1) == 1;
        const std::string whole = is_file ? any.recording.file_layout() : any.recording.pipe_layout();
        const size_t data_start =
            is_file ? 104 + 8 + sizeof(perf_event_attr) + 16 : whole.size() - any.recording.data_size();
        // A pipe that is cut between two records looks whole, and records end at multiples of 8.
        const size_t cut = any_number(0, whole.size() - 2) | (is_file ? 0 : 1);
        const auto kept =
            std::ranges::count_if(any.sample_ends, [&](size_t end) { return data_start + end <= cut; });
        if (kept == 0) {
            RC_ASSERT(!refusal_of(whole.substr(0, cut)).empty());
            return;
        }
        const Profile profile = read_as_file(whole.substr(0, cut));
        RC_ASSERT(profile.total(1) == static_cast<uint64_t>(kept));
        RC_ASSERT(contains(join(profile.info.warnings, "\n"), "is cut short"));
    }));
}

TEST(PerfDataProperty, ProcessorsThatTakeTurnsComeOutInTheOrderOfTime) {
    EXPECT_TRUE(rc::check([] {
        Recording recording;
        for (uint64_t round = 0, newest = 1, floor = 1; round < 8; ++round) {
            const uint64_t newest_before = newest;
            for (size_t left = any_number(1, 5); left > 0; --left) {
                const uint64_t time = floor + any_number(0, 50);
                newest = std::max(newest, time);
                recording.sample({time, {1}});
            }
            recording.end_round();
            floor = newest_before;
        }
        const Profile profile = read_back(recording, {.detail = Detail::times});
        RC_ASSERT(std::ranges::is_sorted(profile.samples(), {}, &Sample::time));
    }));
}

TEST(PerfDataProperty, AnyChangedBytesAreReadOrRefused) {
    EXPECT_TRUE(rc::check([] {
        const AnyRecording any;
        std::string bytes = any_number(0, 1) == 1 ? any.recording.file_layout() : any.recording.pipe_layout();
        for (size_t left = any_number(1, 4); left > 0; --left) {
            bytes[any_number(0, bytes.size() - 1)] = static_cast<char>(any_number(0, 255));
        }
        if (refusal_of(bytes).empty()) {
            RC_ASSERT(read_as_file(bytes).samples().size() <= bytes.size() / 8);
        }
    }));
}

TEST(JitMapProperty, EveryLineIsFoundWhateverTheirNumber) {
    for (const size_t count : {1, 7, 8, 9, 64, 65, 513, 4100}) {
        std::string text;
        for (size_t line = 1; line <= count; ++line) {
            text += fmt::format("{:X} 8 f{}\n", 16 * line, line);
        }
        const SymbolTable table = parse_jit_map(text + "10000000000000010 8 too_large\n");
        EXPECT_EQ(table.find(15), nullptr);
        EXPECT_EQ(table.find(UINT64_MAX), nullptr);
        for (size_t line = 1; line <= count; ++line) {
            const Symbol* found = table.find(16 * line + line % 8);
            ASSERT_NE(found, nullptr);
            ASSERT_EQ(found->name, fmt::format("f{}", line));
            ASSERT_EQ(table.find(16 * line + 8), nullptr);
        }
    }
}

TEST(JitMapProperty, TheLastLineThatCoversAnAddressNamesIt) {
    EXPECT_TRUE(rc::check([] {
        std::string text;
        std::vector<std::string> names(24);
        for (size_t line = any_number(0, 8); line > 0; --line) {
            const size_t start = any_number(0, 9);
            const size_t size = any_number(0, 9);
            const std::string name = "method" + std::to_string(line);
            text += std::to_string(start) + " " + std::to_string(size) + " " + name + "\n";
            std::fill_n(names.begin() + static_cast<ptrdiff_t>(start), size, name);
        }
        const SymbolTable table = parse_jit_map(text);
        for (size_t address = 0; address < names.size(); ++address) {
            const Symbol* found = table.find(address);
            RC_ASSERT(std::string{found != nullptr ? found->name : ""} == names[address]);
        }
    }));
}

}  // namespace
}  // namespace perf_java::test
