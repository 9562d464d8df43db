#include "tests/end_to_end/record/scoring.h"
#include "tests/support/needs.h"

namespace perf_java::test {

namespace {

std::string times(int count, const std::string& frame) {
    std::string frames;
    for (int index = 0; index < count; ++index) {
        frames += "Endpoints." + frame + ";";
    }
    return frames;
}

Verdict judge_burning(const JudgedStack& stack) {
    // Under Serial and Parallel its loop leaves no record once it is inlined.
    const bool is_inlined =
        contains(stack.text, "[inlined code]") && stack.java.ends_with("Endpoints.filter");
    if (!stack.java.ends_with("Endpoints.burn") && !is_inlined) {
        return Verdict::not_scored;
    }
    const std::string path = stack.thread == "descent"
                                 ? ";" + times(21, "descend")
                                 : ";Endpoints." + stack.thread + ";" + times(31, "filter");
    if (stack.has_gap()) {
        const bool has_no_name = stack.thread.starts_with("[virtual");
        return has_no_name || std::ranges::all_of(Words{"checkout", "search", "filter", "descend"},
                                                  [&](const std::string& name) {
                                                      return stack.names_lie_on(path, "Endpoints." + name);
                                                  })
                   ? Verdict::unnamed
                   : Verdict::wrong;
    }
    const size_t start = stack.java.find(";Endpoints.", stack.java.find("Endpoints.lambda") + 1);
    const std::string found = start != std::string::npos ? stack.java.substr(start) + ";" : "";
    // A few marks are met on the way down, and cannot be told from a stack that lacks frames.
    if (is_inlined && path.starts_with(found + times(2, "filter"))) {
        return Verdict::unnamed;
    }
    // The mark stands for `burn`, and for one more `filter` where that is inlined into itself.
    return (is_inlined ? found == path || found + times(1, "filter") == path
                       : found == path + times(1, "burn")) &&
                   contains(stack.java,
                            "Continuation.run;jdk.internal.vm.Continuation.enterSpecial;jdk.internal.vm."
                            "Continuation.enter;")
               ? Verdict::right
               : Verdict::wrong;
}

/// How many threads were in stacks with this part, on average.
double threads_in(const Folded& stacks, const std::string& part) {
    return stacks.count(part) /
           stacks.count_if([](const std::string& stack) { return stack.starts_with("main;"); });
}

Folded wall_time_of(const Workload& jvm, const Words& flags) {
    const Finished run = run_perf_java(
        Words{"record", jvm.pid_text(), "-e", "wall", "-d", "2", "--threads", "--format=folded", "-o", "-"} +
        flags);
    EXPECT_TRUE(ended_well(run));
    return Folded{run.out};
}

JDK_SUITE(VirtualThreads, 21, 25, 26, 27, 28);

TEST_P(VirtualThreads, HaveTheirFrozenFramesAndTheirNames) {
    const std::map<int, std::string> collectors{
        {21, "Serial"}, {25, "G1"}, {26, "Parallel"}, {27, "Z"}, {28, "Shenandoah"}};
    const Workload jvm{
        jdk(), {"-XX:+Use" + collectors.at(GetParam()) + "GC", "-Xmn8m", source_of("Endpoints"), "0"}};
    const Folded stacks = stacks_of_jvm(
        jvm.pid(), {geteuid() == 0 ? "--sampler=bpf" : "--sampler=timer", "--threads", "--annotate"}, 3);
    expect_true("from outside", stacks, judge_burning);
    const auto burning_in = [&](const std::string& endpoint) {
        return stacks.count_if([&](const std::string& stack) {
            return stack.starts_with(endpoint) && !contains(stack, "page_fault") &&
                   judge_burning(JudgedStack{stack}) == Verdict::right;
        });
    };
    EXPECT_NEAR(burning_in("checkout") / (burning_in("checkout") + burning_in("search")), 0.75, 0.05);
    expect_true_in_each_way(jvm.pid(), {{"--sampler=timer"}}, 1.5, judge_burning);
}

TEST_P(VirtualThreads, ThatAreParkedCountAsWallTimeAndPinnedOnesAreMarked) {
    const Workload jvm{jdk(), {source_of("Endpoints"), "2000"}};
    for (const std::string& sampler : all_samplers()) {
        if (geteuid() != 0 && sampler == "--sampler=perf") {
            continue;
        }
        const Folded stacks = wall_time_of(jvm, {sampler});
        EXPECT_NEAR(threads_in(stacks, "Endpoints.waitForDatabase"), 2000, 200) << sampler;
        EXPECT_NEAR(threads_in(stacks, "db-*;jdk.internal.vm.Continuation.enter;"), 1000, 150) << sampler;
        EXPECT_NEAR(threads_in(stacks, "[pinned]"), 1, 0.2) << sampler;
    }
}

TEST(VirtualThreadsInASummary, ShowWhereTheyWerePinnedAndKeepTheirIdsInFiles) {
    NEED_JDK(25);
    const Workload jvm{*find_jdk(25), {source_of("Endpoints"), "0"}};
    const TempFolder folder;
    ASSERT_TRUE(ended_well(run_perf_java({"record", jvm.pid_text(), "-e", "wall", "-d", "1", "-o",
                                          folder / "x.pb.gz", "-o", folder / "x.data"})));
    const std::string dump = folder / "threads.txt";
    ASSERT_TRUE(ended_well(
        run_program({find_jdk(25)->tool("jcmd"), jvm.pid_text(), "Thread.dump_to_file", '"' + dump + '"'})));
    const std::string threads = read_file(dump);
    const size_t name = threads.find(" \"pinned\"");
    const std::string id = threads.substr(threads.rfind('#', name), name - threads.rfind('#', name));
    for (const char* kept : {"x.pb.gz", "x.data"}) {
        EXPECT_THAT(
            run_perf_java({"report", folder / kept, "--thread", id}).out,
            AllOf(testing::ContainsRegex(id + " +pinned "), HasSubstr("were pinned to their carriers for"),
                  HasSubstr("Endpoints.nap < Endpoints$Pinning.holdCarrier")));
    }
}

TEST(VirtualThreadsUnderPerf, HaveTheirNamesAndAMarkForTheirFrozenFrames) {
    NEED_JDK(25);
    const Workload jvm{*find_jdk(25), {"-Xmn512m", source_of("Endpoints"), "0"}};
    const TempFolder folder;
    Recording recording{record_command({jvm.pid_text(), "--sampler=perf", "-F", "499", "--threads",
                                        "--annotate", "-o", folder / "x.folded"})};
    EXPECT_THAT(recording.end_after(jvm.pid(), 1).out,
                HasSubstr("lacks the older frames of a virtual thread"));
    const Folded stacks{read_file(folder / "x.folded")};
    for (const auto& [stack, count] : stacks.lines()) {
        EXPECT_TRUE(judge_burning(JudgedStack{stack}) != Verdict::wrong || stack.starts_with("[virtual"))
            << stack;
    }
    EXPECT_GT(stacks.count_if([](const std::string& stack) {
        return stack.starts_with("checkout;") && contains(stack, "[frames in the heap]");
    }),
              stacks.total() / 4);
}

TEST(AMillionVirtualThreads, AreSampledAndStayReadable) {
    NEED_JDK(25);
    const Workload jvm{*find_jdk(25),
                       {"-Xms3g", "-Xmx3g", "-XX:+UseParallelGC", source_of("Endpoints"), "1000000"}};
    const Folded stacks = wall_time_of(jvm, {});
    EXPECT_NEAR(threads_in(stacks, "Endpoints.waitForDatabase"), 1e6, 1e5);
    std::set<std::string> roots;
    for (const auto& [stack, count] : stacks.lines()) {
        roots.insert(stack.substr(0, stack.find(';')));
    }
    EXPECT_THAT(roots, AllOf(testing::IsSupersetOf({"db-*", "pooled-*"}), testing::SizeIs(testing::Lt(60))));
}

TEST(VirtualThreadsInScopes, CountAsWallTime) {
    NEED_JDK(25);
    const Workload jvm{*find_jdk(25), {"--enable-preview", "--source", "25", source_of("Scopes")}};
    EXPECT_NEAR(threads_in(wall_time_of(jvm, {}), "Scopes.waitInScope"), 1000, 100);
}

}  // namespace

}  // namespace perf_java::test
