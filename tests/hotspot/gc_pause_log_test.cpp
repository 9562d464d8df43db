#include "hotspot/gc_pause_log.h"

#include <gmock/gmock.h>

#include "tests/hotspot/fake_jvm.h"

namespace perf_java::hotspot {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;
using testing::IsEmpty;

/// The JVM's clock began at 90 s, and its date is far off, as after the host's clock was set.
class GcCounters : public testing::Test {
protected:
    GcCounters() {
        jvm_.set(counter(0), 1000);
        jvm_.set(counter(1), 'G');
        look_at(100s);
    }

    uint64_t counter(int index) const { return first_ + index * test::FakeJvm::counter_size; }
    void begin_pause(std::chrono::nanoseconds time) {
        jvm_.set(counter(2), jvm_.word(counter(2)) + 1);
        jvm_.set(counter(4), (time - 90s).count());
    }
    void end_pause(std::chrono::nanoseconds time) {
        jvm_.set(counter(5), (time - 90s).count());
        jvm_.set(counter(3), jvm_.word(counter(3)) + jvm_.word(counter(5)) - jvm_.word(counter(4)));
    }
    std::vector<GcPause> look_at(std::chrono::nanoseconds time) {
        return log_.look([=] { return time; });
    }
    /// A pause that ends between two looks a moment apart shows where the JVM's clock began.
    void set_the_clock() {
        begin_pause(100s + 1ms);
        look_at(100s + 2ms);
        end_pause(100s + 2ms);
        EXPECT_THAT(look_at(100s + 2ms), ElementsAre(GcPause{100s + 1ms, 1ms}));
    }

    test::FakeJvm jvm_;
    uint64_t first_ = jvm_.keep_counters(
        {"sun.rt.createVmBeginTime", "sun.gc.collector.0.name", "sun.gc.collector.0.invocations",
         "sun.gc.collector.0.time", "sun.gc.collector.0.lastEntryTime", "sun.gc.collector.0.lastExitTime"});
    GcPauseLog log_{jvm_, jvm_.vm};
};

TEST_F(GcCounters, GiveBackToBackPausesThoughEveryLookFallsIntoOne) {
    set_the_clock();
    begin_pause(101s);
    EXPECT_THAT(look_at(102s), IsEmpty());
    end_pause(103s);
    begin_pause(103s + 1ms);
    EXPECT_THAT(look_at(104s), ElementsAre(GcPause{101s, 2s}));
}

TEST_F(GcCounters, KeepTheCountAndTheTotalOfPausesBetweenTwoLooks) {
    set_the_clock();
    look_at(101s);
    for (const auto& [start, end] : {std::pair{1ms, 2ms}, {3ms, 6ms}, {10ms, 15ms}}) {
        begin_pause(101s + start);
        end_pause(101s + end);
    }
    EXPECT_THAT(look_at(102s),
                ElementsAre(GcPause{101s + 2ms, 2ms}, GcPause{101s + 6ms, 2ms}, GcPause{101s + 10ms, 5ms}));
}

}  // namespace
}  // namespace perf_java::hotspot
