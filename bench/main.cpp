#include <fmt/core.h>

#include <cstdio>

#include "bench/harness.h"
#include "os/error.h"
#include "os/text.h"

int main(int argc, char** argv) {
    using namespace perf_java;
    std::setvbuf(stdout, nullptr, _IOLBF, 0);
    return report_errors([&] {
        const auto& benchmarks = bench::Benchmark::all();
        std::vector<std::string> every_name;
        every_name.reserve(benchmarks.size());
        for (const auto& [name, body] : benchmarks) {
            every_name.push_back(name);
        }
        for (const std::string& name :
             argc > 1 ? std::vector<std::string>{argv + 1, argv + argc} : every_name) {
            if (!benchmarks.contains(name)) {
                throw UsageError{fmt::format("There is no benchmark '{}'", name),
                                 "Choose from: " + join(every_name, ", ")};
            }
            fmt::print("\n== {}\n", name);
            benchmarks.at(name)();
        }
        return 0;
    });
}
