#include <fmt/core.h>

#include "bench/harness.h"
#include "os/output_file.h"
#include "os/text.h"
#include "tests/support/folded.h"

namespace perf_java::bench {
namespace {

constexpr size_t jfr_file_size = 100'000'000;

Words javac_for_jfr(const TempFolder& folder, const Words& flags, const char* seconds) {
    Words arguments = flags + Words{"-Djava.io.tmpdir=" + folder.path(), "JavacLoop", "1", seconds};
    for (const char* name : {"Churn", "JavacLoop", "ManyMethods", "Split", "Stalls"}) {
        arguments.push_back(in_checkout("tests/workloads/") + name + ".java");
    }
    return arguments;
}

/// Chunks stand alone, so a file that is written several times over is a longer recording.
void write_repeated(const std::string& path, const std::string& recording, size_t size) {
    OutputFile file{path};
    for (size_t written = 0; written < size; written += recording.size()) {
        file.write(recording);
    }
    file.commit();
}

Words jfr_to_folded(const std::string& path, const std::string& output) {
    return {built("perf-java"), "report", path, "-o", output};
}

double peak_megabytes(const Words& command) {
    const Finished run = run_program(Words{"/usr/bin/time", "-f", "%M"} + command);
    if (run.status != 0) {
        throw Error{run.err};
    }
    return std::stod(std::string{split(run.err, "\n").back()}) * 1024 / 1e6;
}

void race_on(const std::string& title, const TempFolder& folder, const Jdk& jdk,
             const std::optional<std::string>& async_profiler) {
    const std::string recording = read_file(folder / "once.jfr");
    const std::string large = folder / "large.jfr";
    write_repeated(large, recording, jfr_file_size);
    const Words ours = jfr_to_folded(large, folder / "ours.folded");
    const Words convert{jdk.tool("java"),
                        "-jar",
                        async_profiler.value_or("") + "/build/jar/jfr-converter.jar",
                        "-o",
                        "collapsed",
                        large,
                        folder / "theirs.collapsed"};
    std::vector contenders{
        whole_process("perf-java report", ours),
        whole_process("jfr view hot-methods", {jdk.tool("jfr"), "view", "hot-methods", large})};
    if (async_profiler) {
        contenders.push_back(whole_process("async-profiler's converter", convert));
    }
    compare(fmt::format("JFR to folded stacks: {}, {:.1f} MB, repeated if under 100", title,
                        static_cast<double>(recording.size()) / 1e6),
            contenders, 5);
    fmt::print("  {:.0f} samples", Folded{read_file(folder / "ours.folded")}.total());
    if (async_profiler) {
        fmt::print(", and {:.0f} by the converter, which takes {:.0f} MB",
                   Folded{read_file(folder / "theirs.collapsed")}.total(), peak_megabytes(convert));
    }
    const double at_100 = peak_megabytes(ours);
    write_repeated(large, recording, 10 * jfr_file_size);
    fmt::print(
        "\n  perf-java takes {:.0f} MB for the recording once, {:.0f} MB for 100 MB, and {:.0f} MB for 1 "
        "GB\n",
        peak_megabytes(jfr_to_folded(folder / "once.jfr", folder / "ours.folded")), at_100,
        peak_megabytes(ours));
}

void time_jfr() {
    const std::optional<Jdk> jdk = find_jdk(25);
    if (!jdk) {
        throw Error{"This benchmark needs JDK 25", "Run ./dev test once, which installs it."};
    }
    const std::optional<std::string> async_profiler = peer("ASYNC_PROFILER_DIR");
    const TempFolder folder;
    const std::string once = folder / "once.jfr";
    const std::string record = "-XX:StartFlightRecording:settings=profile,maxsize=0,filename=" + once;
    // Small buffers give a file in a minute that would take an hour.
    const Words dense{"-XX:TLABSize=12k", "-XX:-ResizeTLAB",
                      record + ",jdk.ExecutionSample#period=2ms,jdk.ObjectAllocationInNewTLAB#enabled=true"};
    run_or_throw(java_command(*jdk, javac_for_jfr(folder, dense, "80")));
    race_on("javac, by the JDK, with an event for each allocation buffer", folder, *jdk, async_profiler);
    run_or_throw(java_command(*jdk, javac_for_jfr(folder, {record}, "60")));
    race_on("javac, by the JDK's `profile` settings", folder, *jdk, async_profiler);
    if (async_profiler) {
        const std::string agent =
            fmt::format("-agentpath:{}/build/lib/libasyncProfiler.so=start,file={},", *async_profiler, once);
        run_or_throw(java_command(*jdk, javac_for_jfr(folder, {agent + "event=cpu,interval=100us"}, "120")));
        race_on("javac, by async-profiler at 10 kHz", folder, *jdk, async_profiler);
    }
}

const Benchmark jfr_benchmark{"jfr", time_jfr};

}  // namespace
}  // namespace perf_java::bench
