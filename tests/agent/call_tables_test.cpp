#include <gmock/gmock.h>

#include <map>
#include <random>

#include "agent/events/calls/count_table.h"
#include "agent/events/calls/stack_ration.h"
#include "profile/spelling.h"
#include "protocol/latency.h"
#include "record/samplers/agent/agent_profile.h"

namespace perf_java::test {
namespace {

using namespace std::chrono_literals;
using agent::call_memory;
using testing::ElementsAre;
using testing::Pair;

TEST(LatencyClasses, GrowWithTheLengthAndAreNarrow) {
    uint64_t shortest = 1;
    for (uint64_t length = 2; length < UINT64_MAX / 2; length += length / 100 + 1) {
        ASSERT_GE(latency_class(length), latency_class(shortest));
        shortest = latency_class(length) != latency_class(shortest) ? length : shortest;
        ASSERT_LE(length - shortest, shortest / 16);
    }
    EXPECT_LT(latency_class(UINT64_MAX), 1024);
}

class Contexts : public testing::Test {
protected:
    Contexts() { call_memory.set_limit(64 << 20); }
    ~Contexts() override { tree.close(); }

    agent::Transition follow(std::initializer_list<uint32_t> methods) {
        agent::Transition transition;
        for (const uint32_t method : methods) {
            transition = tree.follow(transition.for_callees, method);
        }
        return transition;
    }

    agent::ContextTree tree;
};

TEST_F(Contexts, KnowARecursionAndANewEdge) {
    tree.open(0);
    EXPECT_TRUE(follow({1, 2}).is_new_edge);
    EXPECT_FALSE(follow({3, 1, 2}).is_new_edge);
    EXPECT_FALSE(follow({1, 2}).is_recursive);
    EXPECT_TRUE(follow({1, 2, 1}).is_recursive);
    EXPECT_THAT(tree.take_new().contexts,
                ElementsAre(Pair(0, 1), Pair(1, 2), Pair(0, 3), Pair(3, 1), Pair(4, 2), Pair(2, 1)));
}

TEST_F(Contexts, WithADepthAreTheInnermostMethods) {
    tree.open(3);
    EXPECT_EQ(follow({1, 2, 3, 4, 5}).context, follow({9, 3, 4, 5}).context);
    EXPECT_NE(follow({1, 2, 3, 4, 5}).context, follow({9, 4, 5}).context);
}

TEST_F(Contexts, FallBackToTheMethodOnceTheTreeIsFull) {
    tree.open(0);
    for (uint32_t pair = 0; pair < 250'000; ++pair) {
        ASSERT_NE(follow({1 + pair / 500, 1 + pair % 500}).context, 0);
    }
    EXPECT_TRUE(tree.has_been_full());
    EXPECT_FALSE(follow({1, 2}).lacks_callers);
    EXPECT_TRUE(follow({1, 777}).lacks_callers);
    EXPECT_EQ(follow({1, 777}).context, follow({777}).context);
}

TEST(CountTable, KeepsItsRowsWhenMemoryRunsOut) {
    call_memory.set_limit(1 << 20);
    agent::CountTable table{call_memory};
    uint32_t context = 1;
    for (; table.row_for(context, 7) != nullptr; ++context) {
        table.row_for(context, 7)->add({.latency = context});
    }
    EXPECT_GT(context, 1000);
    while (--context > 0) {
        ASSERT_EQ(table.row_for(context, 7)->latency, context);
    }
    table.clear();
}

/// Methods 1 to 3 are instrumented, and the stack methods of the same names have the same numbers.
class CountedCalls : public testing::Test {
protected:
    CountedCalls() {
        const std::vector<Method> methods{
            {"LA;", "outer"}, {"LA;", "inner"}, {"LA;", "other"}, {"LA;", "x"}, {"LA;", "y"}};
        for (size_t index = 0; index < methods.size(); ++index) {
            profile.handle(StackMethod{index + 1, methods[index]});
        }
        profile.handle(CallMethods{{methods.begin(), methods.begin() + 3}});
        // outer, outer > inner, other, other > outer, other > outer > inner
        profile.handle(CallContexts{{{0, 1}, {1, 2}, {0, 3}, {3, 1}, {4, 2}}});
    }

    void send(uint32_t context, std::vector<StackSample::Call> callers, uint64_t length, uint32_t odds) {
        const TimedCall call{{context, 1, length, length, length, length}, odds, false, true};
        profile.handle(StackSample{.tid = 1, .calls = std::move(callers), .timed_call = call});
    }

    void count(uint32_t context, uint64_t calls, uint64_t length) {
        profile.handle(CallCounts{
            .tid = 1, .rows = {{context, calls, calls * length, calls * length, calls * length, length}}});
    }

    std::map<std::string, uint64_t> take() {
        const Profile taken = profile.take();
        std::map<std::string, uint64_t> calls;
        for (size_t index = 0; index < taken.samples().size(); ++index) {
            std::string stack;
            for (const FrameId frame : taken.frames_of(taken.samples()[index].stack)) {
                stack += spelled_name(taken, taken.frames()[frame], {}) + ' ';
            }
            calls[stack] += taken.weight(index);
        }
        return calls;
    }

    static constexpr uint32_t x = 4;
    static constexpr uint32_t y = 5;
    AgentProfile profile{1, {.event = "calls"}, {}};
};

TEST_F(CountedCalls, GoToTheCallersThatWereSeenWithTheirLatency) {
    send(1, {{x}}, 100, 1600);
    send(1, {{y}}, 1'000'000, 1600);
    count(1, 5000, 120);
    count(1, 70, 3'000'000);
    EXPECT_THAT(take(), ElementsAre(Pair("A.x A.outer ", 5001), Pair("A.y A.outer ", 71)));
}

TEST_F(CountedCalls, BorrowTheFramesBetweenTwoMethodsAndElseSayThatTheyAreUnknown) {
    send(2, {{y}, {1}, {x}}, 100, 16);
    take();
    count(2, 10, 100);
    count(5, 20, 100);
    EXPECT_THAT(
        take(),
        ElementsAre(Pair("A.x A.outer A.y A.inner ", 10),
                    Pair("[callers not sampled] A.other [callers not sampled] A.outer A.y A.inner ", 20)));
}

TEST_F(CountedCalls, AreSharedOutWithoutBiasUnderTheRation) {
    agent::StackRation ration;
    std::mt19937 random{1};
    int sent = 0;
    for (int second = 0; second < 20; ++second) {
        uint64_t counted = 0;
        for (uint32_t nth = 1; nth <= 100'000; ++nth) {
            // The first calls of each second, which are the likeliest to be sent, all come from x.
            if (const uint32_t odds = ration.draw(nth, random()); odds != 0) {
                send(1, {{nth <= 25'000 ? x : y}}, 100, odds);
                ration.charge(10us);
                ++sent;
            } else {
                ++counted;
            }
            if (nth % 5000 == 0) {
                ration.pay_off(50ms);
            }
        }
        count(1, counted, 100);
    }
    EXPECT_LT(sent, 5500 + 20 * 1000);
    const auto calls = take();
    EXPECT_EQ(calls.at("A.x A.outer ") + calls.at("A.y A.outer "), 2'000'000);
    EXPECT_NEAR(calls.at("A.x A.outer "), 500'000, 50'000);
}

}  // namespace
}  // namespace perf_java::test
