#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace perf_java::hprof {

struct NetAddress {
    std::string host;
    uint16_t port = 0;
};

/// What `-agentlib:hprof=...` asks for.
struct Options {
    /// `help`, with which nothing else is set.
    bool wants_help = false;

    /// `heap=sites` and `heap=dump`. `heap=all` is both.
    bool heap_sites = false;
    bool heap_dump = false;
    /// `cpu=samples`, `cpu=times` and `cpu=old`. The last is `cpu_times` too, in another layout.
    bool cpu_samples = false;
    bool cpu_times = false;
    bool cpu_old = false;
    bool monitor = false;

    /// `format=b`.
    bool is_binary = false;
    /// With the format's default filled in. Empty with `net`.
    std::string file;
    std::optional<NetAddress> net;

    uint32_t depth = 4;
    std::chrono::milliseconds interval{10};
    double cutoff = 0.0001;
    bool lineno = true;
    bool thread = false;
    /// `doe`.
    bool dumps_on_exit = true;
    bool force = true;
    bool verbose = true;
    /// Whether a binary heap dump has the values of primitive fields, and the elements of primitive arrays.
    bool primfields = true;
    bool primarrays = true;
};

/// `text` is the agent's argument, and `from_environment` the value of _JAVA_HPROF_OPTIONS. Throws Error.
Options parse_options(std::string_view text, std::string_view from_environment = {});

/// The table that `help` prints.
std::string_view options_help();

}  // namespace perf_java::hprof
