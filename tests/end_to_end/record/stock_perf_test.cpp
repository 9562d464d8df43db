// Recordings of stock perf: reading them directly must give what reading `perf script` gives.
#include <algorithm>
#include <map>
#include <set>

#include "tests/end_to_end/record/recording.h"
#include "tests/support/real_programs.h"

namespace perf_java::test {
namespace {

const Words record_with_chains = Words{"perf", "record", "-e", "cpu-clock", "-F", "999", "-g"} +
                                 (geteuid() == 0 ? Words{} : Words{"--user-callchains"});

#if defined(__aarch64__)
/// In code without frame rules, such as Java's, perf here takes lr for the leaf's caller even if it is stale.
/// So the counts are compared by thread and leaf.
std::string comparable(const std::string& folded) {
    std::map<std::string, uint64_t> counts;
    const Folded stacks{folded};
    for (const auto& [stack, count] : stacks.lines()) {
        const size_t leaf = stack.rfind(';');
        counts[stack.substr(0, stack.find(';')) + (leaf != std::string::npos ? stack.substr(leaf) : "")] +=
            count;
    }
    std::string text;
    for (const auto& [ends, count] : counts) {
        text += ends + " " + std::to_string(count) + "\n";
    }
    return text;
}
#else
std::string comparable(const std::string& folded) {
    return folded;
}
#endif

/// The stack itself, and without each one of its callers.
Words variants_of(const std::string& stack) {
    Words variants{stack};
    for (size_t at = stack.find(';'), next = 0; at != std::string::npos; at = next) {
        next = stack.find(';', at + 1);
        if (next != std::string::npos) {
            variants.push_back(stack.substr(0, at) + stack.substr(next));
        }
    }
    return variants;
}

/// Each of our stacks is one of perf's, but for one caller. On arm64 perf may add a stale lr, miss a live
/// one, or leave its signature on.
void expect_same_callers(const Folded& ours, const Folded& theirs) {
    std::set<std::string> known;
    for (const auto& [stack, count] : theirs.lines()) {
        const Words variants = variants_of(stack);
        known.insert(variants.begin(), variants.end());
    }
    std::string listed;
    const double unknown = ours.count_if([&](const std::string& stack) {
        const bool is_unknown =
            !contains(stack, "@plt") && std::ranges::none_of(variants_of(stack), [&](const std::string& one) {
                return known.contains(one);
            });
        listed += is_unknown ? stack + "\n" : "";
        return is_unknown;
    });
    EXPECT_LE(unknown, theirs.count_if([](const std::string& stack) { return !contains(stack, ";"); }))
        << listed;
}

void expect_same_as_perf_script(const TempFolder& home, const std::string& java_frame) {
    const ChildOptions options{.environment = {"HOME=" + home.path()}};
    const Finished script =
        run_program({"perf", "script", "--no-inline", "-F", "comm,pid,tid,time,period,event,ip,sym,dso", "-i",
                     home / "perf.data"},
                    "", options);
    ASSERT_EQ(script.status, 0) << script.err;
    const Words collapse{"stackcollapse", "--all", "--tid"};
    const Finished theirs = run_perf_java(collapse, script.out);
    const Finished ours = run_perf_java(collapse + Words{home / "perf.data"}, "", options);
    EXPECT_GT(Folded{ours.out}.count(java_frame), 0) << ours.err;

    expect_same_callers(Folded{ours.out}, Folded{theirs.out});
    const Folded our_stacks{comparable(ours.out)};
    const Folded their_stacks{comparable(theirs.out)};
    std::map<std::string, double> their_counts;
    for (const auto& [stack, count] : their_stacks.lines()) {
        their_counts[stack] = count;
    }
    // perf 6.1 misnames the stubs of a linkage table. With equal totals, only those samples can differ.
    EXPECT_EQ(our_stacks.total(), their_stacks.total());
    EXPECT_LT(our_stacks.count("@plt"), 0.05 * our_stacks.total());
    // perf prints no frame of a chain in which a stray word looks like a context marker, as -100 does.
    for (const auto& [stack, count] : our_stacks.lines()) {
        if (!contains(stack, "@plt") && their_counts[stack] < count) {
            double& without_frames = their_counts[stack.substr(0, stack.find(';'))];
            without_frames -= count - their_counts[stack];
            ASSERT_GE(without_frames, 0) << stack;
        }
    }
}

void expect_same_for_one_jvm(const Words& perf_flags) {
    const Workload jvm{default_jdk(), Words{"-XX:+PreserveFramePointer"} + javac_program().arguments};
    const TempFolder home;
    Background perf{record_with_chains + perf_flags +
                        Words{"-o", home / "perf.data", "-p", jvm.pid_text(), "--", "sh", "-c",
                              "echo started; read -r line"},
                    {.environment = {"HOME=" + home.path()}}};
    perf.wait_for_output("started");
    let_run(jvm.pid(), 2);
    perf.type("\n");
    ASSERT_EQ(perf.child().wait(), 0) << perf.output();
    ASSERT_TRUE(
        ended_well(run_perf_java({"map", jvm.pid_text(), "--options", "unfoldall", "--timeout", "90"})));
    expect_same_as_perf_script(home, "com/sun/tools/javac");
}

TEST(StockPerf, OneJvmReadsAsPerfScriptPrintsIt) {
    expect_same_for_one_jvm({});
}

TEST(StockPerf, ACompressedRecordingReadsAsPerfScriptPrintsIt) {
    expect_same_for_one_jvm({"-z"});
}

TEST(StockPerf, APipeOfSeveralProcessesReadsAsPerfScriptPrintsIt) {
    const TempFolder home;
    const Words java = java_command(
        default_jdk(), {"-XX:+PreserveFramePointer", "-agentpath:" + built("libperfmap.so"), "Split", "1"});
    const Finished run = run_program(
        Words{"sh", "-c", R"("$@" >"$HOME/perf.data")", "sh"} + record_with_chains +
            Words{
                "-o", "-", "--", "sh", "-c",
                R"(for i in 1 2; do "$@" >/dev/null & echo $! >>"$HOME/pids"; done; ls -R /usr/include | wc >&2; wait)",
                "sh"} +
            java,
        "", {.environment = {"HOME=" + home.path()}});
    ASSERT_TRUE(ended_well(run));
    const std::string pids = read_file(home / "pids");
    // perf script has only the maps.
    for (const std::string_view pid : split(pids, "\n")) {
        unlink(("/tmp/perf-" + std::string{pid} + ".journal").c_str());
    }
    expect_same_as_perf_script(home, "Split");
    for (const std::string_view pid : split(pids, "\n")) {
        unlink(("/tmp/perf-" + std::string{pid} + ".map").c_str());
    }
}

}  // namespace
}  // namespace perf_java::test
