#include <gmock/gmock.h>
#include <unistd.h>

#include "os/clock.h"
#include "os/process_status.h"
#include "record/audit.h"
#include "record/samplers/counters.h"
#include "record/samplers/timer/timed_jvm.h"
#include "stacks/last_stacks.h"

namespace perf_java::test {

namespace {

using testing::ElementsAre;

class Ring : public testing::Test {
protected:
    static constexpr size_t capacity = 4096;

    SnapshotRing::Entry& write(int32_t tid, std::string_view stack) {
        const uint32_t size = sizeof(SnapshotRing::Entry) + (stack.size() + 7) / 8 * 8;
        const uint64_t position = ring.reserved.fetch_add(size);
        SnapshotRing::Entry& entry = ring.at(position, capacity);
        entry.size = size;
        entry.stack_bytes = stack.copy(reinterpret_cast<char*>(&entry + 1), stack.size());
        entry.head.tid = tid;
        entry.mark = SnapshotRing::mark_of(position);
        return entry;
    }

    std::vector<std::string> drain() {
        std::vector<std::string> taken;
        if (!drain_snapshot_ring(ring, capacity, read_position, [&](const Snapshot& one) {
                taken.push_back(std::to_string(one.head.tid) + one.stack);
            })) {
            taken.emplace_back("damaged");
        }
        return taken;
    }

    std::vector<SnapshotRing> memory =
        std::vector<SnapshotRing>((capacity + SnapshotRing::overhead) / sizeof(SnapshotRing) + 1);
    SnapshotRing& ring = memory.front();
    uint64_t read_position = 0;
};

TEST_F(Ring, GivesEachEntryOnceAndWholeAcrossItsEnd) {
    for (int32_t tid = 0; tid < 50; ++tid) {
        const std::string stack(31 * tid, char('a' + tid % 26));
        write(tid, stack);
        EXPECT_THAT(drain(), ElementsAre(std::to_string(tid) + stack));
    }
    EXPECT_EQ(ring.consumed, ring.reserved);
}

TEST_F(Ring, WaitsForAnEntryThatIsNotWholeYet) {
    std::atomic<uint64_t>& mark = write(1, "a").mark;
    const uint64_t whole = mark.exchange(0);
    write(2, "b");
    EXPECT_THAT(drain(), ElementsAre());
    mark = whole;
    EXPECT_THAT(drain(), ElementsAre("1a", "2b"));
}

TEST_F(Ring, RefusesSizesThatCannotBe) {
    SnapshotRing::Entry& entry = write(1, "a");
    for (const auto& [size, stack_bytes] : {std::pair{0U, 0U}, {UINT32_MAX, 8}, {1000, UINT32_MAX}}) {
        entry.size = size;
        entry.stack_bytes = stack_bytes;
        EXPECT_THAT(drain(), ElementsAre("damaged"));
    }
}

/// What an audit of this process adds, in milliseconds, if it runs for 200 and the samples stand for
/// `sampled`.
uint64_t unsampled_of_200_ms(uint64_t sampled) {
    constexpr uint64_t millisecond = 1'000'000;
    const SourceInfo source;
    uint64_t unsampled = 0;
    Audit audit{
        {.frequency_hz = 1000}, source, [&](pid_t, uint64_t, uint64_t weight) { unsampled += weight; }};
    audit.add_process(getpid());
    for (const auto end = *read_cpu_time(getpid()) + std::chrono::milliseconds{200};
         *read_cpu_time(getpid()) < end;) {
    }
    for (; sampled > 0; --sampled) {
        audit.count({.pid = getpid(), .period = millisecond}, monotonic_now().count());
    }
    audit.read();
    audit.compare_until(monotonic_now());
    return unsampled / millisecond;
}

TEST(Audit, AddsWhatTheSamplesMissedAndNothingElse) {
    EXPECT_NEAR(unsampled_of_200_ms(50), 160, 10);
    EXPECT_EQ(unsampled_of_200_ms(230), 0);
}

TEST(Counters, GiveEachClockItsOwnPeriod) {
    perf_event_attr clock = counter_named("cpu-clock").value();
    clock.freq = 1;
    clock.sample_freq = 100;
    std::set<uint64_t> periods;
    for (int count = 0; count < 64; ++count) {
        periods.insert(out_of_step(clock).sample_period);
    }
    EXPECT_EQ(out_of_step(clock).freq, 0);
    EXPECT_GT(periods.size(), 32);
    EXPECT_GE(*periods.begin(), 9'900'000);
    EXPECT_LE(*periods.rbegin(), 10'100'000);
}

TEST(LastStacks, OwesTimeUntilThereIsAStackForIt) {
    std::vector<std::pair<StackId, uint64_t>> credited;
    LastStacks stacks{[&](pid_t, pid_t, const NamedStack* stack, Stretch stretch) {
        credited.emplace_back(stack != nullptr ? stack->id : 0, stretch.weight);
    }};
    stacks.add({.tid = 1, .length = 10}, 0);
    stacks.add({.tid = 2, .length = 7}, 0);
    stacks.note_look({.tid = 1, .since = 10}, WaitLedger::Glimpse{11, 12, {5}});
    stacks.add({.tid = 1, .length = 20}, 10);
    stacks.settle();
    EXPECT_THAT(credited, ElementsAre(testing::Pair(5, 30), testing::Pair(0, 7)));
    EXPECT_NE(stacks.looked_at(1, 10, 30), nullptr);
    EXPECT_EQ(stacks.looked_at(1, 10, 11), nullptr) << "the wait was over before the look";
    EXPECT_EQ(stacks.looked_at(1, 31, 40), nullptr);
}

}  // namespace

}  // namespace perf_java::test
