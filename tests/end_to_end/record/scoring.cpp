#include "tests/end_to_end/record/scoring.h"

#include <list>
#include <map>

namespace perf_java::test {

JudgedStack::JudgedStack(const std::string& folded)
    : text{folded}, thread{folded.substr(0, folded.find(';'))} {
    Words frames;
    for (const std::string_view frame : split(folded, ";")) {
        if (frame == "call_stub" && !frames.empty()) {
            break;
        }
        const bool is_java = frame.ends_with("_[j]") || frame.ends_with("_[i]") || frame.ends_with("_[0]");
        const bool is_glue = frame.starts_with("java.lang.Thread.") && !contains(frame, ".exit");
        if (is_java && !is_glue && !contains(frame, "$$Lambda") && !contains(frame, ".reachabilityFence") &&
            !frame.starts_with("[inlined code]")) {
            frames.emplace_back(frame.substr(0, frame.size() - 4));
        }
    }
    java = join(frames, ";");
}

bool JudgedStack::has_gap() const {
    return std::ranges::any_of(
        Words{"[unknown Java", "[truncated]", "[unknown library]", "[native frames]", "[frames in the heap]"},
        [&](const std::string& mark) { return contains(text, mark); });
}

bool JudgedStack::names_lie_on(const std::string& path, std::string_view prefix) const {
    const auto steps = split(path, ";");
    auto next = steps.begin();
    return std::ranges::all_of(split(java, ";"), [&](std::string_view frame) {
        if (frame.starts_with('[') || !frame.starts_with(prefix)) {
            return true;
        }
        next = std::find(next, steps.end(), frame);
        const bool is_found = next != steps.end();
        next += is_found ? 1 : 0;
        return is_found;
    });
}

Verdict JudgedStack::along(const Words& paths) const {
    if (java.starts_with("java.lang.Thread.exit")) {
        return Verdict::not_scored;
    }
    if (has_gap()) {
        return std::ranges::any_of(paths, [&](const std::string& path) { return names_lie_on(path); })
                   ? Verdict::unnamed
                   : Verdict::wrong;
    }
    if (java.empty()) {
        return Verdict::not_scored;
    }
    return std::ranges::any_of(paths,
                               [&](const std::string& path) { return (path + ";").starts_with(java + ";"); })
               ? Verdict::right
               : Verdict::wrong;
}

void expect_true(const std::string& what, const Folded& stacks, const Judge& judge) {
    std::map<Verdict, double> counts;
    std::string examples;
    for (const auto& [stack, count] : stacks.lines()) {
        const Verdict verdict = judge(JudgedStack{stack});
        counts[verdict] += count;
        if (verdict > Verdict::right && examples.size() < 8000) {
            examples +=
                fmt::format("{} {}: {}\n", count, verdict == Verdict::wrong ? "wrong" : "unnamed", stack);
        }
    }
    const double total = counts[Verdict::right] + counts[Verdict::unnamed] + counts[Verdict::wrong];
    fmt::print("{}: {} right, {} unnamed, {} wrong\n", what, counts[Verdict::right], counts[Verdict::unnamed],
               counts[Verdict::wrong]);
    if (counts[Verdict::wrong] > 0) {
        fmt::print("{}", examples);
    }
    EXPECT_GT(total, 100) << what;
    // One sample says nothing about a rate that is below one in their number.
    EXPECT_LE(counts[Verdict::wrong], std::max(1.0, 0.001 * total)) << what;
    EXPECT_LE(counts[Verdict::unnamed], 0.02 * total) << what << "\n" << examples;
}

Words all_samplers() {
    return (geteuid() == 0 ? Words{"--sampler=bpf"} : Words{}) + Words{"--sampler=perf", "--sampler=timer"};
}

void expect_true_in_each_way(pid_t jvm, const std::vector<Words>& ways, double cpu_seconds,
                             const Judge& judge) {
    const TempFolder folder;
    const auto path_of = [&](const Words& flags) { return folder / (join(flags, "") + ".folded"); };
    std::list<Recording> recordings;
    for (const Words& flags : ways) {
        recordings.emplace_back(record_command(
            Words{std::to_string(jvm), "-F", "499", "--threads", "--annotate", "-o", path_of(flags)} +
            flags));
    }
    let_run(jvm, cpu_seconds);
    std::ranges::for_each(recordings, &Recording::interrupt);
    for (const Words& flags : ways) {
        ASSERT_TRUE(ended_well(recordings.front().result()));
        recordings.pop_front();
        expect_true(join(flags, " "), Folded{read_file(path_of(flags))}, judge);
    }
}

void expect_true_under_each_sampler(pid_t jvm, double cpu_seconds, const Judge& judge) {
    std::vector<Words> ways;
    for (const std::string& sampler : all_samplers()) {
        ways.push_back({sampler});
    }
    expect_true_in_each_way(jvm, ways, cpu_seconds, judge);
}

std::string source_of(const std::string& name) {
    return in_checkout("tests/workloads/uncompiled/" + name + ".java");
}

}  // namespace perf_java::test
