#include <fmt/core.h>

#include <filesystem>

#include "bench/javac_recording.h"
#include "formats/perf_data/layout.h"
#include "os/output_file.h"
#include "os/text.h"

namespace perf_java::bench {
namespace {

Words report_command(const std::string& input, const std::string& ending) {
    return {built("perf-java"), "report", input, "-o", javac_recording() / ("out." + ending)};
}

void time_report() {
    const JavacRecording& recording = javac_recording();
    const std::string data = recording.data_path();
    const std::string megabytes = fmt::format("{} MB", std::filesystem::file_size(data) / 1'000'000);
    const auto to_file = [&](const std::string& name, const Words& command) {
        return Contender{name, [&, command] { run_or_throw(command, recording / "peer.out"); }};
    };
    compare("SVG from a perf.data of " + megabytes,
            {whole_process("perf-java report", report_command(data, "svg")),
             to_file("perf script alone", {"perf", "script", "-i", data})},
            5);
    if (const std::optional<std::string> earlier = peer("EARLIER_BUILD")) {
        for (const std::string ending : {"svg", "folded", "html", "pb.gz"}) {
            Words command = report_command(data, ending);
            const Contender now = whole_process("perf-java report", command);
            command.front() = *earlier + "/perf-java";
            compare("The same as ." + ending, {now, whole_process("the earlier build", command)}, 15);
        }
    }
    std::vector<Contender> folders{
        whole_process("perf-java report", report_command(data, "folded")),
        to_file("perf report -g folded",
                {"perf", "report", "-i", data, "--stdio", "--no-children", "-g", "folded,0,caller,count"})};
    if (const std::optional<std::string> samply = peer("SAMPLY")) {
        folders.push_back(whole_process(
            "samply import", {*samply, "import", data, "--save-only", "-o", recording / "out.json"}));
    }
    compare("Folded stacks from the same", folders, 5);
}

/// The recording in the pipe layout, with each sample in it `times` over.
std::string repeat_samples(int times) {
    const std::string path = javac_recording() / fmt::format("times-{}.data", times);
    run_or_throw({"perf", "inject", "-i", javac_recording().data_path(), "-o", "-"}, path);
    const std::string once = read_file(path);
    OutputFile file{path};
    file.write(once.substr(0, pipe_header_size));
    for (size_t at = pipe_header_size; at < once.size();) {
        const auto head = ByteReader{std::string_view{once}.substr(at)}.read<perf_event_header>();
        for (int copy = head.type == PERF_RECORD_SAMPLE ? times : 1; copy > 0; --copy) {
            file.write(std::string_view{once}.substr(at, head.size));
        }
        at += head.size;
    }
    file.commit();
    return path;
}

void time_scaling() {
    const Words inputs{repeat_samples(1), repeat_samples(10)};
    for (const std::string ending : {"svg", "folded"}) {
        compare("Ten times the samples, to " + ending,
                {whole_process("once", report_command(inputs[0], ending)),
                 whole_process("ten times", report_command(inputs[1], ending))},
                5);
        const auto peak_mib = [&](const std::string& input) {
            const Finished run =
                run_program(Words{"/usr/bin/time", "-f", "%M"} + report_command(input, ending));
            return std::stod(std::string{split(run.err, "\n").back()}) / 1024;
        };
        const double once = peak_mib(inputs[0]);
        const double ten_times = peak_mib(inputs[1]);
        fmt::print("  peak memory: {:.0f} and {:.0f} MiB, {:.2f}x\n", once, ten_times, ten_times / once);
    }
}

const Benchmark report_benchmark{"report", time_report};
const Benchmark scaling_benchmark{"report-scaling", time_scaling};

}  // namespace
}  // namespace perf_java::bench
