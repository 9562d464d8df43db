#include <fmt/core.h>

#include <filesystem>

#include "bench/javac_recording.h"
#include "os/error.h"
#include "os/text.h"
#include "tests/support/folded.h"

namespace perf_java::bench {
namespace {

/// The scripts are so slow that one run of them is timed well enough, between two sets of ours.
void compare_with_script(const std::string& command, const std::string& script, const Words& arguments,
                         const std::string& output) {
    const std::string& input = arguments.back();
    const std::string title = fmt::format("{} MB of input", std::filesystem::file_size(input) / 1'000'000);
    const std::vector<Contender> ours{
        {"perf-java " + command,
         [&] { run_or_throw(Words{built("perf-java"), command} + arguments, output); }},
        {"wc -l (only reading it)", [&] { run_or_throw({"wc", "-l", input}); }}};
    const double before = compare(title, ours, 5)[0];
    if (const std::optional<std::string> folder = peer("FLAMEGRAPH_DIR")) {
        const Contender theirs{
            script, [&] { run_or_throw(Words{*folder + "/" + script} + arguments, output + ".script"); }};
        const double script_time = compare(title, {theirs}, 1)[0];
        const double after = compare(title, ours, 5)[0];
        fmt::print("perf-java {} is {:.1f} times as fast as {}\n", command,
                   2 * script_time / (before + after), script);
    }
}

const std::string& javac_text() {
    static const std::string path = [] {
        const JavacRecording& recording = javac_recording();
        run_or_throw({"perf", "script", "-i", recording.data_path()}, recording / "perf.txt");
        return recording / "perf.txt";
    }();
    return path;
}

void time_stackcollapse() {
    const std::string folded = javac_recording() / "collapsed";
    compare_with_script("stackcollapse", "stackcollapse-perf.pl", {"--all", javac_text()}, folded);
    if (std::filesystem::exists(folded + ".script") &&
        Folded{read_file(folded)}.total() != Folded{read_file(folded + ".script")}.total()) {
        throw Error{"The script's total differs from ours"};
    }
}

void time_flamegraph() {
    const std::string folded = javac_recording() / "samples.folded";
    run_or_throw({built("perf-java"), "stackcollapse", "--all", "--samples", javac_text()}, folded);
    const Folded stacks{read_file(folded)};
    fmt::print("{} samples in {} stacks\n", with_commas(static_cast<uint64_t>(stacks.total())),
               with_commas(stacks.lines().size()));
    compare_with_script("flamegraph", "flamegraph.pl", {"--color=java", folded},
                        javac_recording() / "graph.svg");
}

const Benchmark stackcollapse_benchmark{"stackcollapse", time_stackcollapse};
const Benchmark flamegraph_benchmark{"flamegraph", time_flamegraph};

}  // namespace
}  // namespace perf_java::bench
