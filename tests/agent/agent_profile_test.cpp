#include "record/samplers/agent/agent_profile.h"

#include <gmock/gmock.h>

#include "profile/spelling.h"
#include "tests/agent/fake_agent.h"

namespace perf_java::test {
namespace {

void feed(AgentProfile& profile, const std::string& bytes) {
    for (std::string_view rest = bytes; const auto record = take_record(rest);) {
        profile.handle(decode_message(*record));
    }
}

std::string release_at(std::chrono::nanoseconds time, uint64_t id) {
    return Fields{}.time(time).number(id).as(RecordType::release);
}

/// Method 1, whose lines 10 and 12 begin at the bytecode indexes 0 and 5.
const std::string lambda_method = Fields{}
                                      .number(1)
                                      .text("Lex/F$$Lambda$3/77;")
                                      .text("run")
                                      .text("()V")
                                      .text("F.java")
                                      .number(2)
                                      .number(0)
                                      .number(10)
                                      .number(5)
                                      .number(12)
                                      .as(RecordType::stack_method);

std::string first_stack(const Profile& profile, const Spelling& spelling = {}) {
    spell(profile, spelling);
    std::string text;
    for (const FrameId id : profile.frames_of(profile.samples()[0].stack)) {
        const uint32_t line = profile.frames()[id].line;
        text += std::string{profile.name(id)} + (line != 0 ? ":" + std::to_string(line) : "") + ' ';
    }
    return text;
}

TEST(AgentProfile, HasTheClassAsItsLeafAndCountsWhatIsMissing) {
    const std::string records =
        lambda_method +
        encode_message(
            StackSample{.class_signature = "Lex/Oops;", .is_cut = true, .calls = {{1, 7}, {2, 0}}}) +
        Fields{}.number(static_cast<int>(Topic::exceptions)).number(9).as(RecordType::dropped);
    AgentProfile throws{42, {.event = "exception"}, 0s};
    feed(throws, records);
    const Profile profile = throws.take();
    EXPECT_EQ(first_stack(profile), "[truncated] [unknown] ex.F$$Lambda.run:12 ex.Oops ");
    EXPECT_EQ(profile.info.lost_samples, 9);
    EXPECT_EQ(profile.info.cut_stacks, 1);
    EXPECT_EQ(profile.info.unnamed_frames, 1);

    AgentProfile raw{42, {.event = "exception"}, 0s};
    feed(raw, records);
    EXPECT_THAT(first_stack(raw.take(), {.raw = true}), testing::HasSubstr("ex.F$$Lambda$3.77.run"));
}

TEST(AgentProfile, WeighsAnObjectByItsChanceOfBeingSampled) {
    const auto totals_of = [](uint64_t size) {
        AgentProfile allocations{42, {.event = "alloc"}, 0s};
        feed(allocations,
             encode_message(StackSample{.class_signature = "[B", .size = size, .interval = 10'000}));
        const Profile profile = allocations.take();
        return std::vector{profile.total(0), profile.total(1)};
    };
    EXPECT_THAT(totals_of(16), testing::ElementsAre(10'008, 626));
    EXPECT_THAT(totals_of(10'000), testing::ElementsAre(15'820, 2));
    EXPECT_THAT(totals_of(1'000'000), testing::ElementsAre(1'000'000, 1));
}

TEST(AgentProfile, CountsAsLiveWhatACollectionHasPassedOver) {
    const auto object = [](std::chrono::seconds time, uint64_t id, uint64_t size) {
        return encode_message(StackSample{.time = time, .id = id, .class_signature = "[B", .size = size});
    };
    AgentProfile objects{42, {.event = "alloc", .live = true}, 0s};
    feed(objects, object(1s, 1, 100) + object(2s, 2, 20) + object(4s, 3, 3) + release_at(3s, 1) +
                      Fields{}.time(3s).as(RecordType::collected) + tick_at(5s));
    EXPECT_EQ(objects.so_far().total(), 23);
    const Profile first = objects.take();
    EXPECT_EQ(first.total(0), 20);
    EXPECT_EQ(first.total(2), 123);
    EXPECT_THAT(first.info.warnings, testing::IsEmpty());

    const Profile second = objects.take();
    EXPECT_EQ(second.total(0), 3);
    EXPECT_EQ(first_stack(second), "byte[] ");
    EXPECT_THAT(second.info.warnings, testing::ElementsAre(testing::HasSubstr("no collection")));
}

TEST(AgentProfile, GivesASurvivorItsAgeAtTheCollectionOfItsPeriod) {
    const auto object = [](std::chrono::seconds time, uint64_t id) {
        return encode_message(StackSample{.time = time, .id = id, .class_signature = "[B", .size = 8});
    };
    const auto collection = [](std::chrono::seconds time) {
        return Fields{}.time(time).as(RecordType::collected) + tick_at(time + 1s);
    };
    const auto ages_of = [](const Profile& profile) {
        std::vector<Age> ages;
        for (size_t index = 0; index < profile.samples().size(); ++index) {
            if (profile.weight(index) > 0) {
                ages.push_back(profile.samples()[index].age);
            }
        }
        return ages;
    };
    AgentProfile objects{42, {.event = "alloc", .live = true}, 0s};
    feed(objects, object(1s, 1) + object(7s, 2) + object(11s, 3) + collection(10s));
    const Profile first = objects.take();
    EXPECT_THAT(ages_of(first), testing::ElementsAre(9s, 3s));
    EXPECT_EQ(first.info.age_span, 10s);

    feed(objects, object(18s, 4) + collection(20s));
    const Profile second = objects.take();
    EXPECT_THAT(ages_of(second), testing::ElementsAre(9s, 2s));
    EXPECT_EQ(second.info.age_span, 9s);
}

TEST(AgentProfile, SplitsAWaitBetweenPeriodsAndCountsItOnce) {
    AgentProfile waits{42, {.event = "lock"}, 0s};
    feed(waits, lambda_method +
                    encode_message(
                        StackSample{.time = 1s, .id = 5, .class_signature = "LGate;", .calls = {{1, 0}}}) +
                    tick_at(3s));
    const Profile first = waits.take();
    feed(waits, release_at(7s, 5) + release_at(8s, 6) + tick_at(9s));
    const Profile second = waits.take();
    EXPECT_EQ(first.total(0), 2'000'000'000);
    EXPECT_EQ(second.total(0), 4'000'000'000);
    EXPECT_EQ(first.total(1) + second.total(1), 1);
    EXPECT_EQ(first_stack(second), "ex.F$$Lambda.run:10 Gate ");
}

}  // namespace
}  // namespace perf_java::test
