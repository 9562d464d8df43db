// Whole is not enough: each stack of CallGraph.java must be one that can happen.
#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "tests/end_to_end/record/recording.h"
#include "tests/support/real_programs.h"

namespace perf_java::test {
namespace {

/// The callers that each of its methods can have, leaving aside the JDK's frames in between.
const std::map<std::string, std::set<std::string>> known_callers{
    {"main", {""}},
    {"megamorphic", {"main"}},
    {"A.apply", {"megamorphic"}},
    {"B.apply", {"megamorphic"}},
    {"C.apply", {"megamorphic"}},
    {"tinyA", {"A.apply"}},
    {"tinyB", {"B.apply"}},
    {"recurse", {"main", "recurse"}},
    {"bottom", {"recurse"}},
    {"viaLambda", {"main"}},
    {"$Lambda.applyAsLong", {"viaLambda"}},
    {"inLambda", {"$Lambda.applyAsLong"}},
    {"viaHandle", {"main"}},
    {"inHandle", {"viaHandle"}},
    {"viaReflection", {"main"}},
    {"inReflection", {"viaReflection"}},
    {"catcher", {"main"}},
    {"thrower", {"catcher"}},
    {"deoptimised", {"main"}},
    {"relink", {"deoptimised"}},
    {"inNative", {"main"}},
    {"Java_CallGraph_inNative", {"inNative"}},
    {"native_leaf", {"Java_CallGraph_inNative"}},
    {"calledBack", {"Java_CallGraph_inNative"}},
    {"copy", {"main"}},
    {"digest", {"main"}},
    {"spin", {"bottom", "inLambda", "inHandle", "inReflection", "relink", "calledBack"}}};

/// The frames of a stack that are the workload's own, as `known_callers` spells them.
Words own_frames(const std::string& stack) {
    Words frames;
    for (const std::string_view frame : split(stack, ";")) {
        if (frame.starts_with("CallGraph")) {
            frames.emplace_back(frame.substr(std::string_view{"CallGraph."}.size()));
        } else if (known_callers.contains(std::string{frame}) && contains(frame, "_")) {
            frames.emplace_back(frame);
        }
    }
    return frames;
}

struct Audit {
    double whole = 0;
    double impossible = 0;
    std::set<std::pair<std::string, std::string>> edges;

    void add(const Folded::Line& line) {
        const Words frames = own_frames(line.stack);
        bool can_happen = !frames.empty();
        std::string caller;
        for (const std::string& frame : frames) {
            can_happen &= known_callers.contains(frame) && known_callers.at(frame).contains(caller);
            edges.emplace(std::exchange(caller, frame), frame);
        }
        can_happen &=
            !contains(line.stack, "CallGraph.bottom") || std::ranges::count(frames, "recurse") == 300;
        can_happen &= !contains(line.stack, "sha256_implCompress") || caller == "digest";
        can_happen &= !line.stack.ends_with(caller + ";jbyte_disjoint_arraycopy") || caller == "copy";
        whole += line.count;
        if (!can_happen) {
            impossible += line.count;
            fmt::print("Cannot happen: {} {}\n",
                       line.stack.substr(line.stack.size() - std::min<size_t>(line.stack.size(), 300)),
                       line.count);
        }
    }
};

void expect_known_call_graph(const Jdk& jdk, const std::vector<Words>& ways, double cpu_seconds = 4) {
    // With a frame of its own, `bottom` shows the depth of the recursion exactly.
    const Workload jvm{
        jdk, signing_flags(jdk.version) + Words{"-XX:CompileCommand=dontinline,CallGraph::bottom",
                                                "CallGraph", in_build_folder("tests/libcall_graph.so")}};
    for (const Words& way : ways) {
        const Folded stacks = stacks_of_jvm(jvm.pid(), way + Words{"--threads"}, cpu_seconds);
        Audit audit;
        for (const Folded::Line& line : stacks.lines()) {
            if (line.stack.starts_with("main;") && !contains(line.stack, "[truncated]")) {
                audit.add(line);
            }
        }
        fmt::print("{}: {} whole stacks, {} impossible, {} cut\n", join(way, " "), audit.whole,
                   audit.impossible, stacks.count("main;[truncated]"));
        EXPECT_GT(audit.whole, 2000);
        EXPECT_GE(whole_share(stacks, "CallGraph.main"), 0.995);
        EXPECT_LE(audit.impossible, 0.001 * audit.whole);
        for (const auto& [callee, callers] : known_callers) {
            for (const std::string& caller : callers) {
                // Without DebugNonSafepoints, the JVM keeps no record of a tiny inlined method.
                EXPECT_TRUE(audit.edges.contains({caller, callee}) || callee.starts_with("tiny"))
                    << caller << " calls " << callee;
            }
        }
        EXPECT_GT(stacks.count("CallGraph.digest;"), 0);
        EXPECT_GT(stacks.count("CallGraph.copy;"), 0);
    }
}

EVERY_RELEASE_SUITE(KnownCallGraph);

TEST_P(KnownCallGraph, HasEveryEdgeAndNoOther) {
    expect_known_call_graph(jdk(), {{"--no-agent", sampler_from_outside()}, {"--agent", "--sampler=perf"}});
}

JDK_SUITE(KnownCallGraphWithTimers, 8, 17, 27);

TEST_P(KnownCallGraphWithTimers, HasEveryEdgeAndNoOther) {
    // They fire no faster than the kernel ticks.
    timespec tick{};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    expect_known_call_graph(jdk(), {{"--sampler=timer"}}, 5000 * 1e-9 * static_cast<double>(tick.tv_nsec));
}

TEST(KnownCallGraphWithANewPerf, HasEveryEdgeAndNoOther) {
    NEED_PERF("new-perf");
    setenv("PERF", fetched("new-perf").c_str(), 1);
    expect_known_call_graph(default_jdk(), {{"--no-agent"}});
    unsetenv("PERF");
}

}  // namespace
}  // namespace perf_java::test
