#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "profile/profile.h"

namespace perf_java {

enum class StackMode : uint8_t {
    /// `full` where the JVM can be read, and `frame_pointers` with a note where it cannot.
    automatic,
    full,
    frame_pointers,
};

/// What to record, and how.
struct RecordOptions {
    /// "cpu", "wall", "offcpu", "alloc", "lock", "exception", or any event that perf knows.
    std::string event = "cpu";
    int frequency_hz = 99;
    StackMode stacks = StackMode::automatic;
    /// Unset loads it only into a JVM that cannot be read.
    std::optional<bool> use_agent;
    Detail detail = Detail::totals;

    /// For "alloc": the mean distance between samples, and whether only surviving objects count.
    std::optional<uint64_t> interval_bytes;
    bool live = false;

    /// Spells Java frames as a map with these options would. Unset gives `com.shop.Cart.total`.
    std::optional<std::string> map_options;
    /// Lambdas and hidden classes keep their counters and addresses.
    bool raw_names = false;
    /// Where to keep a perf.data that stock perf reads. Empty for nowhere.
    std::string data_path;
    /// The user's own flags for `perf record`.
    std::vector<std::string> perf_arguments;
};

}  // namespace perf_java
