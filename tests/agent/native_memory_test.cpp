#include <gmock/gmock.h>

#include <cmath>
#include <memory>
#include <random>
#include <thread>

#include "agent/events/native/allocation_outlets.h"
#include "record/samplers/native/live_profile.h"

namespace perf_java::test {

namespace {

using namespace std::chrono_literals;
using agent::BlockTable;
using agent::SiteThinning;
using testing::ElementsAre;

TEST(Lots, WinInProportionToTheSize) {
    for (const uint64_t size : {16, 1000, 16'383}) {
        constexpr int draws = 1'000'000;
        int won = 0;
        for (int draw = 0; draw < draws; ++draw) {
            won += agent::wins(agent::draw_lot(), size, 16'384) ? 1 : 0;
        }
        const double expected = draws * double(size) / 16'384;
        EXPECT_NEAR(won, expected, 6 * std::sqrt(expected)) << size;
    }
    EXPECT_TRUE(agent::wins(UINT64_MAX, 16'384, 16'384));
    EXPECT_FALSE(agent::wins(0, 0, 16'384));
}

/// One call site, sampled as the agent does.
struct ThinnedSite {
    void allocate(SiteThinning& thinning, bool is_kept) {
        const SiteThinning::Site site = SiteThinning::site_of(return_address, 0, size);
        const uint64_t interval = uint64_t{default_native_interval} << thinning.doublings(site, in_use);
        if (agent::wins(random(), size, interval)) {
            thinning.count_sample(site, in_use);
            ++samples;
            in_use += is_kept ? 1 : 0;
            (is_kept ? kept_bytes : freed_bytes) += double(std::max(size, interval));
        }
    }

    uint64_t return_address;
    uint64_t size;
    std::mt19937_64 random{return_address};
    int samples = 0;
    uint32_t in_use = 0;
    double kept_bytes = 0;
    double freed_bytes = 0;
};

TEST(SiteThinning, ThinsAFloodAndSparesATrickle) {
    const auto thinning = std::make_unique<SiteThinning>();
    ThinnedSite flood{0x1000, 100'000};
    ThinnedSite trickle{0x2000, 16'384};
    for (int count = 0; count < 1'000'000; ++count) {
        flood.allocate(*thinning, false);
        if (count % 10'000 == 0) {
            trickle.allocate(*thinning, true);
        }
    }
    EXPECT_LT(flood.samples, 8000);
    EXPECT_NEAR(flood.freed_bytes, 1e11, 1e10);
    EXPECT_EQ(trickle.samples, 100);
}

TEST(SiteThinning, TakesNoQuietSiteForOneOfManyFloods) {
    const auto thinning = std::make_unique<SiteThinning>();
    for (uint64_t flood = 0; flood < 50; ++flood) {
        for (int count = 0; count < 1000; ++count) {
            thinning->count_sample(SiteThinning::site_of(0x1000 + flood, 0, 100), 0);
        }
    }
    EXPECT_EQ(thinning->doublings(SiteThinning::site_of(0x1000, 0, 100), 0), 1);
    unsigned of_quiet_sites = 0;
    for (uint64_t depth = 8; depth <= 8000; depth += 8) {
        of_quiet_sites += thinning->doublings(SiteThinning::site_of(0x1000, depth, 100), 0);
    }
    EXPECT_EQ(of_quiet_sites, 0);
}

TEST(SiteThinning, TakesMoreOfAFloodThatLeaks) {
    const auto thinning = std::make_unique<SiteThinning>();
    ThinnedSite flood{0x1000, 1000};
    for (int count = 0; count < 1'000'000; ++count) {
        flood.allocate(*thinning, count % 10 == 0);
    }
    EXPECT_GT(flood.in_use, 1000);
    EXPECT_NEAR(flood.kept_bytes, 1e8, 1e7);
}

TEST(SiteThinning, SettlesToASteadyRateAndRecovers) {
    const auto thinning = std::make_unique<SiteThinning>();
    ThinnedSite flood{0x1000, 100'000};
    for (int second = 0; second < 200; ++second, thinning->drain()) {
        flood.samples = second == 100 ? 0 : flood.samples;
        for (int count = 0; count < 10'000; ++count) {
            flood.allocate(*thinning, false);
        }
    }
    EXPECT_NEAR(flood.samples / 100.0, 32, 8);
    for (int second = 0; second < 30; ++second) {
        thinning->drain();
    }
    EXPECT_EQ(thinning->doublings(SiteThinning::site_of(0x1000, 0, 100'000), 0), 0);
}

class Blocks : public testing::Test {
protected:
    /// As the agent and then the client do.
    void allocate(uint64_t address, uint64_t bytes, std::chrono::nanoseconds time = {}) {
        const AllocationNote note{AllocatorCall::malloc, address, bytes, table->add(*slots, address, 7)};
        ASSERT_TRUE(memory.add(note, {{.stack = leaf(), .time = time}, bytes, 1}));
    }
    void map(uint64_t address, uint64_t size, uint64_t bytes, std::chrono::nanoseconds time = {}) {
        ASSERT_TRUE(
            memory.add({AllocatorCall::mmap, address, size}, {{.stack = leaf(), .time = time}, bytes, 1}));
    }
    StackId leaf() { return track.push(empty_stack, track.intern_frame("malloc", FrameKind::native)); }
    /// Bytes and objects.
    std::array<uint64_t, 2> in_use(std::chrono::nanoseconds until = 1h) {
        const Profile profile = live.with_live(track, until);
        for (const Sample& sample : profile.samples()) {
            EXPECT_EQ(profile.name(profile.frames_of(sample.stack).at(0)), "malloc");
        }
        return {profile.total(0), profile.total(1)};
    }
    void begin_period() {
        live.begin_period();
        track = Profile{track.metrics()};
        track.push(empty_stack, track.intern_frame("other", FrameKind::native));
        table->remove_forgotten(*slots);
    }

    std::unique_ptr<BlockSlots> slots = std::make_unique<BlockSlots>();
    std::unique_ptr<BlockTable> table = std::make_unique<BlockTable>();
    Profile track{{{"space", "bytes"}, {"objects", "objects"}}};
    LiveProfile live{{{"inuse_space", "bytes"}, {"inuse_objects", "objects"}}};
    LiveMemory& memory = live.add_jvm(*slots);
};

TEST_F(Blocks, AreInUseUntilTheyAreFreed) {
    allocate(0x1000, 10);
    allocate(0x2000, 200);
    EXPECT_TRUE(table->may_have(0x1000));
    table->remove_all(*slots, 0x1000);
    table->remove_all(*slots, 0x3000);
    EXPECT_FALSE(table->may_have(0x1000));
    EXPECT_EQ(table->size_of(7), 1);
    EXPECT_THAT(in_use(), ElementsAre(200, 1));
}

TEST_F(Blocks, AtOneAddressAreToldApart) {
    allocate(0x1000, 10);
    const BlockTicket of_realloc = table->find(*slots, 0x1000);
    allocate(0x1000, 200);
    table->remove(*slots, of_realloc);
    EXPECT_THAT(in_use(), ElementsAre(200, 1));
    // The client never hears of this one.
    table->add(*slots, 0x1000, 7);
    EXPECT_THAT(in_use(), ElementsAre(0, 0));
}

TEST_F(Blocks, OfAnyStrideFillAnEighthOfTheSlots) {
    for (const uint64_t stride : {16, 4096, 8016, 1 << 20}) {
        table->clear();
        int refused = 0;
        for (uint64_t index = 0; index < BlockSlots::count / 8; ++index) {
            refused += table->add(*slots, 0x7f00'0000'0000 + index * stride, 0).word == 0 ? 1 : 0;
        }
        EXPECT_LE(refused, 1) << stride;
    }
}

TEST_F(Blocks, ComeAndGoOnSeveralThreads) {
    std::vector<std::jthread> threads;
    for (uint64_t thread = 1; thread <= 4; ++thread) {
        threads.emplace_back([&, thread] {
            for (uint64_t round = 0; round < 100'000; ++round) {
                const uint64_t address = thread << 32 | round << 4;
                table->add(*slots, address, 0);
                if (round % 100 != 0) {
                    table->remove_all(*slots, address);
                }
            }
        });
    }
    threads.clear();
    EXPECT_EQ(table->size(), 4000);
    EXPECT_EQ(std::ranges::count_if(slots->words, [](const auto& word) { return word != 0; }), 4000);
}

TEST_F(Blocks, WithoutAGoodTicketAreRefused) {
    EXPECT_FALSE(memory.add({AllocatorCall::malloc, 0x1000, 8}, {}));
    EXPECT_FALSE(memory.add({AllocatorCall::malloc, 0x1000, 8, {BlockSlots::count, 5}}, {}));
    EXPECT_FALSE(memory.add({AllocatorCall::mmap, 0x1000, UINT64_MAX}, {}));
}

TEST_F(Blocks, CountInOnePeriodEvenIfTooYoungForTheirOwn) {
    allocate(0x1000, 1, 1s);
    allocate(0x2000, 20, 3s);
    allocate(0x3000, 300, 3s);
    map(0x10000, 0x1000, 4000, 5s);
    EXPECT_THAT(in_use(2s), ElementsAre(1, 1));
    begin_period();
    EXPECT_EQ(table->size(), 2);
    table->remove_all(*slots, 0x3000);
    EXPECT_THAT(in_use(4s), ElementsAre(20, 1));
    begin_period();
    EXPECT_THAT(in_use(6s), ElementsAre(4000, 1));
}

TEST_F(Blocks, AllCountOnceTheirJvmHasEnded) {
    allocate(0x1000, 20, 3s);
    live.end_jvm(memory);
    EXPECT_THAT(in_use(2s), ElementsAre(20, 1));
    begin_period();
    EXPECT_THAT(in_use(), ElementsAre(0, 0));
}

TEST_F(Blocks, OfAMappingKeepTheirShareOfItsWeight) {
    map(0x10000, 0x8000, 800);
    memory.unmap(0x12000, 0x1000, 1s);
    EXPECT_THAT(in_use(), ElementsAre(700, 1));
    memory.unmap(0xf000, 0x2000, 1s);
    memory.unmap(0x17000, 0x5000, 1s);
    EXPECT_THAT(in_use(), ElementsAre(500, 1));
    map(0x11000, 0x3000, 7, 3s);
    EXPECT_THAT(in_use(), ElementsAre(307, 1));
    memory.unmap(0, UINT64_MAX, 2s);
    EXPECT_THAT(in_use(), ElementsAre(7, 1));
}

}  // namespace

}  // namespace perf_java::test
