#include <fmt/core.h>

#include <filesystem>

#include "bench/harness.h"
#include "heap/dump/dump.h"
#include "os/text.h"

namespace perf_java::bench {
namespace {

Words heap_command(const std::string& dump, const Words& flags) {
    return Words{built("perf-java"), "heap", dump} + flags;
}

/// The medians of processor time, and of the peak of resident memory.
void print_costs(const std::string& name, const std::string& dump, const Words& flags) {
    std::vector<double> seconds;
    std::vector<double> bytes;
    for (int round = 0; round < 5; ++round) {
        const Finished run =
            run_program(Words{"/usr/bin/time", "-f", "%U %S %M"} + heap_command(dump, flags));
        if (run.status != 0) {
            throw Error{run.err};
        }
        const std::vector<std::string_view> figures = split(split(run.err, "\n").back(), " ");
        seconds.push_back(std::stod(std::string{figures.at(0)}) + std::stod(std::string{figures.at(1)}));
        bytes.push_back(std::stod(std::string{figures.at(2)}) * 1024);
    }
    const auto objects = static_cast<double>(heap::Dump{open_file(dump), dump}.objects());
    fmt::print("  {:<34}{:5.2f} CPU s, {:4.0f} MB, {:4.1f} bytes an object\n", name, median(seconds),
               median(bytes) / 1e6, median(bytes) / objects);
}

void time_heap() {
    const TempFolder folder;
    const std::string large = folder / "large.hprof";
    const std::string small = folder / "small.hprof";
    const std::string list = folder / "list.hprof";
    run_or_throw(java_command(default_jdk(), {"-Xmx2g", "BigHeap", "1250000", large}));
    run_or_throw(java_command(default_jdk(), {"BigHeap", "125000", small}));
    run_or_throw(java_command(default_jdk(), {"-Xmx2g", "Holders", "longList", list}));
    run_or_throw({"gzip", "-1", "--keep", large});
    run_or_throw({"sync", "--file-system", large});

    const Words retained{"--view", "classes"};
    const Words page{"-o", folder / "heap.html"};
    const std::vector<double> seconds =
        compare("Ten million objects",
                {whole_process("retained sizes of all", heap_command(large, retained)),
                 whole_process("the class list alone", heap_command(large, {"--shallow"})),
                 whole_process("the summary", heap_command(large, {})),
                 whole_process("the page", heap_command(large, page)),
                 whole_process("retained sizes, gzipped", heap_command(large + ".gz", retained)),
                 whole_process("retained sizes in a linked list", heap_command(list, retained)),
                 whole_process("the summary of a linked list", heap_command(list, {}))},
                5);
    fmt::print("  the class list reads {:.1f} GB/s\n",
               static_cast<double>(std::filesystem::file_size(large)) / seconds[1] / 1e9);
    print_costs("retained sizes of all", large, retained);
    print_costs("the class list alone", large, {"--shallow"});
    print_costs("the summary", large, {});
    print_costs("the page", large, page);
    print_costs("the summary of a linked list", list, {});

    for (const Words& flags : {retained, Words{}}) {
        compare(flags.empty() ? "Ten times the objects, for the summary"
                              : "Ten times the objects, for retained sizes",
                {whole_process("one million", heap_command(small, flags)),
                 whole_process("ten million", heap_command(large, flags))});
    }

    const auto run_visualvm = [&] {
        // It keeps an index beside the dump.
        std::filesystem::remove_all(small + ".hwcache");
        run_or_throw({default_jdk().tool("java"), "-cp", fetched("visualvm-heap.jar"),
                      in_checkout("tests/workloads/uncompiled/HeapOracle.java"), small, "BigHeap.*"});
    };
    compare("Retained sizes of one million objects",
            {whole_process("perf-java heap", heap_command(small, retained)),
             {"VisualVM's library", run_visualvm}},
            3);
}

const Benchmark heap_benchmark{"heap", time_heap};

}  // namespace
}  // namespace perf_java::bench
