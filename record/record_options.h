#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "jit/map_options.h"
#include "profile/events.h"
#include "profile/profile.h"

namespace perf_java {

enum class StackMode : uint8_t {
    /// `full` where the JVM can be read, and `frame_pointers` with a note where it cannot.
    automatic,
    full,
    frame_pointers,
};

/// For "calls".
struct CallOptions {
    /// Chooses the methods by their names, such as `com.shop.Cart.total`.
    std::string pattern;
    /// Keep each call that takes at least this long.
    std::optional<std::chrono::nanoseconds> slower_than;
    /// Above 0, as HPROF's `cpu=times`: every method that can be is instrumented, whatever the pattern, and a
    /// stack is the innermost so many of them. It has no lines and no total time, and of the latencies only
    /// their sum.
    uint32_t depth = 0;
    /// The JVM is starting, so a pattern that matches nothing yet is not refused.
    bool may_match_later = false;
};

/// What to record, and how.
struct RecordOptions {
    /// A name in the event table, or any event that perf knows.
    std::string event = "cpu";
    int frequency_hz = 99;
    /// Names of samplers or `auto`, with commas, in the order in which to try them.
    std::string samplers = "auto";
    StackMode stacks = StackMode::automatic;
    /// Unset loads it only into a JVM that cannot be read.
    std::optional<bool> use_agent;
    /// Have the JIT compile hot methods again first, if it is not known what is inlined in them. It takes the
    /// agent.
    bool recompiles = false;
    Detail detail = Detail::totals;

    /// For "alloc": the mean distance between samples, and whether only surviving objects count.
    std::optional<uint64_t> interval_bytes;
    bool live = false;

    CallOptions calls;

    /// As `Spelling::map`, for a perf.data, which is written as the samples come.
    std::optional<MapOptions> map_options;
    /// Where to keep a perf.data that stock perf reads. Empty for nowhere.
    std::string data_path;
    /// The user's own flags for `perf record`.
    std::vector<std::string> perf_arguments;

    /// Whether the agent records the event, and no sampler.
    bool is_agent_event() const { return event_named(event).topic.has_value(); }
};

}  // namespace perf_java
