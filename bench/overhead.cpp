#include "bench/overhead.h"

#include <fmt/core.h>

#include <boost/math/distributions/students_t.hpp>
#include <cmath>
#include <csignal>
#include <cstdlib>
#include <numeric>
#include <thread>

#include "os/clock.h"
#include "os/error.h"
#include "os/process_status.h"
#include "os/text.h"

namespace perf_java::bench {
namespace {

using namespace std::chrono_literals;

constexpr int windows_in_a_block = 20;

/// The mean logarithm of the profiled JVM's throughput over the other's. Adds the profiler's processor time
/// to `own_time`.
double measure_block(JavacWindows& profiled, JavacWindows& other, const RunningProfiler& profiler,
                     std::chrono::nanoseconds& own_time) {
    const auto signal_profiler = [&](int signal) {
        if (profiler.own_process() != 0) {
            kill(profiler.own_process(), signal);
        }
    };
    profiled.throughput(1s);
    const auto used = [&] {
        return profiler.own_process() != 0 ? read_cpu_time(profiler.own_process()).value_or(0ns) : 0ns;
    };
    own_time -= used();
    double sum = 0;
    for (int window = 0; window < windows_in_a_block; ++window) {
        signal_profiler(SIGSTOP);
        const double without = other.throughput(50ms);
        signal_profiler(SIGCONT);
        sum += std::log(profiled.throughput(50ms) / without);
    }
    own_time += used();
    return sum / windows_in_a_block;
}

}  // namespace

JavacWindows::JavacWindows()
    : jvm_{default_jdk(),
           {"-Xms1g", "-Xmx1g", "JavacWindows", classes_.path(), in_checkout("tests/workloads/Split.java"),
            in_checkout("tests/workloads/Churn.java")}} {
    throughput(30s);
}

double JavacWindows::throughput(std::chrono::milliseconds length) {
    const size_t start = jvm_.output().size();
    jvm_.type(std::to_string(length.count()) + "\n");
    std::this_thread::sleep_for(length);
    if (!eventually([&] { return contains(jvm_.output().substr(start), "\n"); })) {
        throw Error{"javac does not answer", jvm_.output()};
    }
    return std::stod(jvm_.output().substr(start));
}

void measure_overhead(const std::string& title,
                      const std::function<std::unique_ptr<RunningProfiler>(pid_t jvm)>& start) {
    static JavacWindows first;
    static JavacWindows second;
    const char* asked = std::getenv("BENCH_PAIRS");
    const int pairs = std::max(parse_integer<int>(asked != nullptr ? asked : "").value_or(12), 2);
    std::vector<double> estimates;
    std::chrono::nanoseconds own_time{};
    for (int pair = 0; pair < pairs; ++pair) {
        const double of_first = measure_block(first, second, *start(first.pid()), own_time);
        estimates.push_back((of_first + measure_block(second, first, *start(second.pid()), own_time)) / 2);
    }
    const double mean = std::reduce(estimates.begin(), estimates.end()) / pairs;
    double squares = 0;
    for (const double value : estimates) {
        squares += (value - mean) * (value - mean);
    }
    const double margin =
        quantile(boost::math::students_t(pairs - 1), 0.975) * std::sqrt(squares / (pairs - 1) / pairs);
    const auto slowdown = [](double log_ratio) { return 100 * (1 - std::exp(log_ratio)); };
    fmt::print("{}: {:.2f}% slower (95% confidence: {:.2f} to {:.2f}%; {} pairs of windows)\n", title,
               slowdown(mean), slowdown(mean + margin), slowdown(mean - margin),
               2 * pairs * windows_in_a_block);
    if (own_time > 0ns) {
        fmt::print("  and {:.2f}% of a core outside the JVM\n",
                   100 * in_seconds(own_time) / in_seconds(2 * pairs * windows_in_a_block * 50ms));
    }
}

}  // namespace perf_java::bench
