#pragma once

#include <functional>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "tests/support/places.h"
#include "tests/support/process.h"

/// Shared machines are noisy, so every figure is a ratio between things that took turns in one run.
namespace perf_java::bench {

using namespace perf_java::test;

/// Defining a constant of this type adds a benchmark to `./dev bench [NAME]...`.
struct Benchmark {
    Benchmark(const std::string& name, void (*body)()) { all().emplace(name, body); }
    static std::map<std::string, void (*)()>& all();
};

struct Contender {
    std::string name;
    std::function<void()> run;
};

/// Times the contenders in turn, `rounds` times over. Prints each median and its ratio to the first, and
/// returns the medians in seconds.
std::vector<double> compare(const std::string& title, const std::vector<Contender>& contenders,
                            int rounds = 7);

/// Runs a whole process with its stdout sent to `output`. Throws unless it succeeds.
void run_or_throw(const Words& command, const std::string& output = "/dev/null");

Contender whole_process(const std::string& name, const Words& command);

/// With these, ManyMethods.java has compiled every method when it is ready.
inline const Words many_methods_flags{"-Xbatch", "-XX:TieredStopAtLevel=1", "-XX:ReservedCodeCacheSize=512m"};

/// The place of a peer, from a variable. Says so when it is unset.
std::optional<std::string> peer(const char* variable);

double median(std::vector<double> values);

}  // namespace perf_java::bench
