#include "tests/end_to_end/record/scoring.h"
#include "tests/support/needs.h"
#include "tests/support/real_programs.h"

namespace perf_java::test {

namespace {

Verdict judge_name(const JudgedStack& stack) {
    const bool imports = contains(stack.java, "importJob");
    if (!imports && !contains(stack.java, "exportJob")) {
        return Verdict::not_scored;
    }
    return stack.thread == (imports ? "request-worker-é-import" : "request-worker-é-€-export")
               ? Verdict::right
           : stack.thread.ends_with(imports ? "export" : "import") ? Verdict::wrong
                                                                   : Verdict::unnamed;
}

JDK_SUITE(ThreadNames, 8, 17, 27);

TEST_P(ThreadNames, AreThoseAtTheSamplesTime) {
    for (const char* how : {"worker", "fresh"}) {
        const Workload jvm{jdk(), {"Renamed", how}};
        expect_true_under_each_sampler(jvm.pid(), 3, judge_name);
    }
}

Verdict judge_moved_name(const JudgedStack& stack) {
    return !contains(stack.java, "Moved.job")                     ? Verdict::not_scored
           : stack.thread.starts_with("worker-with-a-long-name-") ? Verdict::right
           : stack.thread.starts_with("worker-")                  ? Verdict::unnamed
                                                                  : Verdict::wrong;
}

JDK_SUITE(NamesThatZgcHasMoved, 11, 17, 21, 25, 27);

TEST_P(NamesThatZgcHasMoved, AreFoundInTheirNewPlace) {
    std::vector<Words> kinds{collector_flags(GetParam(), "Z")};
    if (GetParam() == 21) {
        kinds.push_back({"-XX:+UseZGC", "-XX:+ZGenerational"});
    }
    for (const Words& kind : kinds) {
        expect_true_under_each_sampler(Workload{jdk(), kind + Words{"-Xmx4g", "Moved", "once"}}.pid(), 2,
                                       judge_moved_name);
        // Under perf the names would be read as the threads start, before they are moved.
        expect_true_in_each_way(Workload{jdk(), kind + Words{"-Xmx256m", "Moved", "often"}}.pid(),
                                {{geteuid() == 0 ? "--sampler=bpf" : "--sampler=timer"}}, 2,
                                judge_moved_name);
    }
}

// The JVM never tells the kernel of this thread's name.
TEST(NamesOfTheMainThread, AreThoseAtTheSamplesTimeInAKeptFileToo) {
    const Workload jvm{default_jdk(), {"Renamed", "main"}};
    const TempFolder folder;
    const std::string sampler = geteuid() == 0 ? "--sampler=bpf" : "--sampler=timer";
    ASSERT_TRUE(ended_well(
        Recording{record_command({jvm.pid_text(), sampler, "-F", "499", "-o", folder / "x.data"})}.end_after(
            jvm.pid(), 1)));
    expect_true(
        sampler,
        Folded{
            run_perf_java({"report", folder / "x.data", "--threads", "--annotate", "--format=folded"}).out},
        judge_name);
}

TEST(NamesOfOver512Bytes, AreCutAndNeverAnEarlierOne) {
    const Workload jvm{default_jdk(), {"Renamed", "worker", std::string(300, 'x')}};
    expect_true_under_each_sampler(jvm.pid(), 3, [](JudgedStack stack) {
        // The euro sign makes that name UTF-16.
        const bool ends_well = stack.thread.ends_with(contains(stack.thread, "€") ? "x..." : "xxx");
        stack.thread.resize(ends_well ? stack.thread.find("xxx") : 0);
        return judge_name(stack);
    });
}

TEST(SeveralJvms, AreToldApartAndGetAFileEach) {
    NEED_JDK(11);
    NEED_JDK(25);
    const TempFolder folder;
    const std::string both =
        R"("$1" -cp "$0" Split 1 & first=$!; "$2" -cp "$0" Split 1 & echo pids $first $!; wait)";
    const Finished run =
        run_perf_java({"record", "--threads", "-o", folder / "%p.txt", "-o", folder / "all.folded", "-o",
                       folder / "all.pb.gz", "-o", folder / "all.data", "--", "sh", "-c", both,
                       workload_classes(), find_jdk(11)->tool("java"), find_jdk(25)->tool("java")});
    ASSERT_TRUE(ended_well(run));
    const std::string_view said = std::string_view{run.out}.substr(run.out.find("pids ") + 5);
    const std::vector<std::string_view> pids = split(said, " \n");
    for (const auto& [pid, release, other] :
         {std::tuple{pids[0], "JDK 11", "JDK 25"}, {pids[1], "JDK 25", "JDK 11"}}) {
        const std::string thread = fmt::format("main (Split {})", pid);
        EXPECT_GT(Folded{read_file(folder / "all.folded")}.count(thread + ";"), 20);
        for (const char* kept : {"all.pb.gz", "all.data"}) {
            EXPECT_THAT(run_perf_java({"report", folder / kept}).out,
                        AllOf(HasSubstr(thread), HasSubstr(fmt::format("{} Split, {}", pid, release))));
        }
        EXPECT_THAT(read_file(folder / fmt::format("{}.txt", pid)),
                    AllOf(HasSubstr(release), Not(HasSubstr(other)), HasSubstr(" main ")));
    }
}

}  // namespace

}  // namespace perf_java::test
