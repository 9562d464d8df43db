#include "bench/harness.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>

#include "os/clock.h"
#include "os/error.h"
#include "os/text.h"

namespace perf_java::bench {

std::map<std::string, void (*)()>& Benchmark::all() {
    static std::map<std::string, void (*)()> benchmarks;
    return benchmarks;
}

double median(std::vector<double> values) {
    std::ranges::sort(values);
    return (values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2;
}

std::vector<double> compare(const std::string& title, const std::vector<Contender>& contenders, int rounds) {
    std::vector<std::vector<double>> times(contenders.size());
    for (int round = 0; round < rounds; ++round) {
        for (size_t i = 0; i < contenders.size(); ++i) {
            const auto start = monotonic_now();
            contenders[i].run();
            times[i].push_back(in_seconds(monotonic_now() - start));
        }
    }
    fmt::print("{} (median of {})\n", title, rounds);
    std::vector<double> medians;
    for (size_t i = 0; i < contenders.size(); ++i) {
        medians.push_back(median(times[i]));
        const auto [least, most] = std::ranges::minmax(times[i]);
        fmt::print("  {:<44}{:>10.1f} ms {:>7.2f}x   ({:.1f} to {:.1f} ms)\n", contenders[i].name,
                   medians[i] * 1e3, medians[i] / medians[0], least * 1e3, most * 1e3);
    }
    return medians;
}

void run_or_throw(const Words& command, const std::string& output) {
    const Fd out = open_file(output, O_WRONLY | O_CREAT | O_TRUNC);
    const Fd err = memory_file();
    if (Child{command, {.fds = {{1, out.get()}, {2, err.get()}}}}.wait() != 0) {
        throw Error{fmt::format("`{}` failed", join(command, " ")), memory_file_content(err)};
    }
}

Contender whole_process(const std::string& name, const Words& command) {
    return {name, [command] { run_or_throw(command); }};
}

std::optional<std::string> peer(const char* variable) {
    const char* place = std::getenv(variable);
    if (place == nullptr) {
        fmt::print("(skipping a peer: {} is not set)\n", variable);
        return std::nullopt;
    }
    return place;
}

}  // namespace perf_java::bench
