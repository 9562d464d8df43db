#include <fmt/core.h>

#include "os/clock.h"
#include "tests/end_to_end/hprof/profiled.h"

namespace perf_java::test {
namespace {

// JVMTI's answers about monitors changed in JDK 23.
JDK_SUITE(HprofMonitors, 11, 21, 27);

TEST_P(HprofMonitors, NameOwnersWaitersAndTrueTimes) {
    using testing::ContainsRegex;
    using testing::HasSubstr;
    const auto start = monotonic_now();
    ProfiledJvm run{jdk(), "monitor=y", {"contend"}, {"-Xcheck:jni"}};
    run.jvm.type("exit\n");
    ASSERT_EQ(run.jvm.child().wait(), 7);
    const auto lifetime = std::chrono::ceil<std::chrono::milliseconds>(monotonic_now() - start);
    EXPECT_EQ(run.jvm.output(), "done contend\nready\nDumping contended monitor usage ... done.\n");

    const std::string profile = run.profile();
    const auto id = [&](const std::string& name) { return id_of_thread(profile, name); };
    EXPECT_THAT(profile,
                HasSubstr(fmt::format("    MONITOR LProfiled$Gate;\n\towner: thread {}, entry count: 2\n"
                                      "\twaiting to enter: thread {}, thread {}\n\twaiting to be notified:\n",
                                      id("holder"), id("first"), id("second"))));
    EXPECT_EQ(occurrences(profile, "    MONITOR LProfiled$Gate;"), 1);
    EXPECT_THAT(profile, HasSubstr("    MONITOR LProfiled$Bell; unowned\n\twaiting to enter:\n"
                                   "\twaiting to be notified: thread " +
                                   id("listener") + '\n'));
    EXPECT_THAT(profile, ContainsRegex("    THREAD " + id("first") + ", trace [0-9]+, status: MW\n"));
    EXPECT_THAT(profile, HasSubstr("\nWAIT: MONITOR LProfiled$Bell;, timeout=20, thread " + id("listener")));
    EXPECT_THAT(profile, ContainsRegex("\nWAITED: MONITOR LProfiled.Bell;, time_waited=[0-9]{2,5}, thread " +
                                       id("listener")));

    const ProfileSection time = sections_titled(profile, "MONITOR TIME").at(0);
    const auto gate = std::ranges::find(time.rows, "Profiled$Gate", &ProfileRow::name);
    ASSERT_NE(gate, time.rows.end());
    EXPECT_EQ(gate->count, 2);
    EXPECT_THAT(gate->trace, HasSubstr(":\n\tProfiled.enter(Profiled.java:"));
    // Two threads were blocked from before a sleep of 200 ms until the end.
    EXPECT_THAT(static_cast<double>(time.total) * gate->percent / 100,
                testing::AllOf(testing::Ge(395), testing::Le(2 * lifetime.count())));
}

}  // namespace
}  // namespace perf_java::test
