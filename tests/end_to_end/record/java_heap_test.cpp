#include "hotspot/live_jvm.h"
#include "os/process_status.h"
#include "tests/end_to_end/record/recording.h"

namespace perf_java::test {
namespace {

JDK_SUITE(HeapFromOutside, 8, 9, 10, 11, 17, 21, 25, 27);

// The way from a class to its objects has changed in other releases than that from a thread to its own.
TEST_P(HeapFromOutside, ShowsThatTheClassOfThreadsStays) {
    const Workload workload{jdk(), {"Waiting"}};
    hotspot::LiveJvm jvm{workload.pid()};
    ASSERT_TRUE(jvm.heap().is_ready());
    const std::set<pid_t> threads = thread_ids_of(workload.pid());
    const auto main = std::ranges::find(threads, "main", [&](pid_t tid) { return jvm.thread_name(tid); });
    ASSERT_NE(main, threads.end());

    const hotspot::ClassStanding standing =
        jvm.heap().standing(jvm.heap().class_of(jvm.objects_of(*main).thread));
    EXPECT_TRUE(standing.is_linked);
    EXPECT_TRUE(standing.was_never_redefined);
    EXPECT_TRUE(standing.is_never_unloaded);
}

TEST_P(HeapFromOutside, DoesNotTakeAnUnloadedClassForOneOfTheBootLoaders) {
    Workload workload{jdk(), {"-XX:+UseG1GC", "Discarded"}};
    hotspot::LiveJvm jvm{workload.pid()};
    const std::set<pid_t> threads = thread_ids_of(workload.pid());
    const auto thread =
        std::ranges::find(threads, "discarded", [&](pid_t tid) { return jvm.thread_name(tid); });
    ASSERT_NE(thread, threads.end());
    const uint64_t klass = jvm.heap().class_of(jvm.objects_of(*thread).thread);
    ASSERT_TRUE(jvm.heap().standing(klass).is_linked);

    for (const std::string round : {"1", "2", "3"}) {
        workload.type("x");
        workload.wait_for_output("collection " + round);
        EXPECT_FALSE(jvm.heap().standing(klass).is_never_unloaded) << round;
    }
}

}  // namespace
}  // namespace perf_java::test
