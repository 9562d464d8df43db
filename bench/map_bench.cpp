#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <list>

#include "bench/harness.h"
#include "os/text.h"
#include "tests/support/sandbox.h"

namespace perf_java::bench {
namespace {

/// Ours comes first, so each ratio says how many times as long the other takes.
std::vector<Contender> map_writers(const std::string& pid) {
    const Jdk jdk = default_jdk();
    const std::string launcher = built("perf-java-map");
    std::vector<Contender> writers{
        whole_process("perf-java-map", {launcher, pid}),
        whole_process("perf-java-map --via agent", {launcher, pid, "--via=agent"}),
        whole_process("jattach PID load libperfmap.so",
                      {"jattach", pid, "load", built("libperfmap.so"), "true"}),
        whole_process("jattach PID jcmd Compiler.perfmap", {"jattach", pid, "jcmd", "Compiler.perfmap"}),
        whole_process("jcmd PID Compiler.perfmap", {jdk.tool("jcmd"), pid, "Compiler.perfmap"})};
    if (const std::optional<std::string> earlier = peer("EARLIER_BUILD")) {
        writers.push_back(whole_process("the earlier build, from memory",
                                        {*earlier + "/perf-java-map", pid, "--via=memory"}));
    }
    if (const std::optional<std::string> folder = peer("PERF_MAP_AGENT_DIR")) {
        // What its script runs, without the sudo calls around it.
        writers.push_back(
            whole_process("perf-map-agent", {"env", "-C", *folder + "/out", jdk.tool("java"), "-cp",
                                             "attach-main.jar", "net.virtualvoid.perf.AttachOnce", pid, ""}));
    }
    return writers;
}

void time_maps() {
    for (const int methods : {5'000, 50'000}) {
        const Workload jvm{default_jdk(), many_methods_flags + Words{"ManyMethods", std::to_string(methods)}};
        compare(fmt::format("The map of {} methods, JDK {}", with_commas(methods), default_jdk().version),
                map_writers(jvm.pid_text()));
    }
}

void time_map_stalls() {
    constexpr int rounds = 7;
    Workload jvm{default_jdk(), many_methods_flags + Words{"-Xmn32m", "Stalls", "50000"}};
    int questions = 0;
    const auto longest_stall_ms = [&] {
        const std::string key = fmt::format("q{}", ++questions);
        jvm.type(key + "\n");
        eventually([&] { return contains(jvm.output(), key + "=") && jvm.output().ends_with(";\n"); });
        const std::string output = jvm.output();
        return std::stod(output.substr(output.rfind('=') + 1)) / 1e6;
    };
    std::vector<Contender> writers = map_writers(jvm.pid_text());
    writers.push_back({"no map (the noise)", [] { usleep(200'000); }});
    std::vector<std::vector<double>> stalls(writers.size());
    for (int round = 0; round < rounds; ++round) {
        for (size_t i = 0; i < writers.size(); ++i) {
            longest_stall_ms();
            writers[i].run();
            stalls[i].push_back(longest_stall_ms());
        }
    }
    fmt::print("The longest stall of an allocating thread during a map of 50,000 methods (median of {})\n",
               rounds);
    for (size_t i = 0; i < writers.size(); ++i) {
        const auto [least, most] = std::ranges::minmax(stalls[i]);
        fmt::print("  {:<44}{:>10.1f} ms   ({:.1f} to {:.1f} ms)\n", writers[i].name, median(stalls[i]),
                   least, most);
    }
}

void time_jmaps() {
    if (geteuid() != 0) {
        fmt::print("(skipping jmaps: a pid namespace needs root)\n");
        return;
    }
    const OpenCopy copy;
    const Sandbox sandbox;
    std::list<Background> jvms;
    Words pids;
    for (int i = 0; i < 10; ++i) {
        jvms.emplace_back(sandbox.enter() + copy.java(default_jdk(), {"Waiting"})).wait_for_output("ready");
        pids.push_back(sandbox.pid_inside(jvms.back().pid()));
    }
    const Words jcmd_loop{"sh", "-ec", R"(for pid; do "$0" "$pid" Compiler.perfmap; done)",
                          default_jdk().tool("jcmd")};
    compare("The maps of 10 small JVMs",
            {whole_process("jmaps", sandbox.enter() + Words{copy / "jmaps"}),
             whole_process("a loop of jcmd PID Compiler.perfmap", sandbox.enter() + jcmd_loop + pids)});
}

const Benchmark map_benchmark{"map", time_maps};
const Benchmark map_stall_benchmark{"map-stall", time_map_stalls};
const Benchmark jmaps_benchmark{"jmaps", time_jmaps};

}  // namespace
}  // namespace perf_java::bench
