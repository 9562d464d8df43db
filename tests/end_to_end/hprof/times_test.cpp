#include "os/text.h"
#include "tests/end_to_end/hprof/profiled.h"

namespace perf_java::test {
namespace {

TEST(HprofCpu, Gprof2dotReadsSamplesAndTimes) {
    const std::string gprof2dot = fetched("gprof2dot") + "/bin/gprof2dot";
    NEED_FETCHED("gprof2dot", access(gprof2dot.c_str(), X_OK) == 0);
    for (const std::string options : {"cpu=samples", "cpu=times"}) {
        const Finished graph =
            run_program({gprof2dot, "-f", "hprof", "-n", "0", "-e", "0"},
                        profile_of_run(profiled_command(default_jdk(), options, {"Profiled", "spin"})));
        EXPECT_EQ(graph.status, 0) << graph.err;
        EXPECT_EQ(occurrences(graph.out, R"("Profiled.spin" -> "Profiled.burn")"), 1) << options;
    }
}

/// By a trace's frames, as long as they are the program's.
std::map<std::string, uint64_t> own_calls_on(const Jdk& jdk) {
    const std::string profile =
        profile_of_run(profiled_command(jdk, "cpu=times,cutoff=0", {"Profiled", "calls"}));
    const ProfileSection times = sections_titled(profile, "CPU TIME (ms)").at(0);
    std::map<std::string, uint64_t> calls;
    for (const ProfileRow& row : times.rows) {
        if (row.name.starts_with("Profiled")) {
            calls[row.trace.substr(row.trace.find('\n') + 1)] += row.count;
        }
    }
    return calls;
}

/// The count and the time of each "callee caller" of `cpu=old`, for the program's own callees.
std::map<std::string, std::pair<uint64_t, uint64_t>> own_old_rows(const Jdk& jdk, const std::string& step) {
    const std::string profile = profile_of_run(profiled_command(jdk, "cpu=old", {"Profiled", step}));
    EXPECT_THAT(profile, testing::StartsWith("count callee caller time\n"));
    std::map<std::string, std::pair<uint64_t, uint64_t>> rows;
    for (const std::string_view view : split(profile, "\n")) {
        const std::string line{view};
        const size_t first = line.find(' ') + 1;
        const size_t last = line.rfind(' ');
        if (view.substr(first).starts_with("Profiled")) {
            rows[line.substr(first, last - first)] = {std::stoull(line), std::stoull(line.substr(last))};
        }
    }
    return rows;
}

TEST(HprofTimes, CountTheCallsThatTheOriginalDoes) {
    NEED_JDK(8);
    NEED_JDK(11);
    const auto counts_on = [](int version) {
        std::map<std::string, uint64_t> counts;
        for (const auto& [methods, figures] : own_old_rows(*find_jdk(version), "calls")) {
            counts[methods] = figures.first;
        }
        return counts;
    };
    const std::map<std::string, uint64_t> counts = counts_on(11);
    EXPECT_EQ(counts, counts_on(8));
    EXPECT_EQ(counts.at("Profiled.leaf(I)I Profiled.middle(I)I"), 2000);
    EXPECT_EQ(counts.at("Profiled.main([Ljava/lang/String;)V <unknown caller>"), 1);

    // With cpu=times, the original leaves out the rows that its clock gives no millisecond.
    const std::map<std::string, uint64_t> calls = own_calls_on(*find_jdk(11));
    EXPECT_THAT(own_calls_on(*find_jdk(8)), testing::IsSubsetOf(calls));
    const auto of_leaf =
        testing::StartsWith("\tProfiled.leaf(Profiled.java:Unknown line)\n\tProfiled.middle(");
    EXPECT_THAT(calls, testing::Contains(testing::Pair(of_leaf, 2000)));
}

TEST(HprofTimes, AreNotThoseOfTheJdksIdleThreads) {
    const std::string profile =
        profile_of_run(profiled_command(default_jdk(), "cpu=times", {"Profiled", "spin"}));
    const ProfileSection times = sections_titled(profile, "CPU TIME (ms)").at(0);
    EXPECT_GT(times.count_with("Profiled.burn"), 0);
    EXPECT_EQ(times.count_with("ReferenceQueue.remove"), 0);
}

TEST(HprofTimes, TheOldLayoutsTimeIsWithTheCallees) {
    // It uses 300 ms of CPU time, nearly all in another method.
    EXPECT_GE(own_old_rows(default_jdk(), "spin")
                  .at("Profiled.spin()V Profiled.perform(Ljava/lang/String;)V")
                  .second,
              250);
}

TEST(HprofTimes, EachCallIsInOneDump) {
    ProfiledJvm run{default_jdk(), "cpu=times,depth=1,cutoff=0", {"calls", "calls"}};
    run.dump(1);
    run.jvm.type("calls\nexit\n");
    EXPECT_EQ(run.jvm.child().wait(), 7);
    const std::vector<ProfileSection> dumps = sections_titled(run.profile(), "CPU TIME (ms)");
    ASSERT_EQ(dumps.size(), 2);
    EXPECT_EQ(dumps[0].count_with("Profiled.middle"), 2000);
    EXPECT_EQ(dumps[1].count_with("Profiled.middle"), 1000);
    EXPECT_EQ(dumps[0].count_with("Profiled.main") + dumps[1].count_with("Profiled.main"), 1);
}

}  // namespace
}  // namespace perf_java::test
