#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <vector>

#include "profile/profile.h"

namespace perf_java {

/// Which samples to keep, and how to tidy their names. The lists hold regular expressions (see Pattern).
struct Filter {
    /// Keeps the stacks that have a frame that matches any of these, and none that matches `exclude`.
    std::vector<std::string> include;
    std::vector<std::string> exclude;
    /// Each matches a thread's name or, if it is a number, equals its id.
    std::vector<std::string> threads;
    /// Keeps [from, to), counted from the recording's start.
    std::optional<std::chrono::nanoseconds> from;
    std::optional<std::chrono::nanoseconds> to;
    /// Lambdas and hidden classes keep their counters and addresses.
    bool raw_names = false;
    /// Threads whose names differ only in their last number become one.
    bool group_threads = false;
    /// The metric to make the first, which views show.
    std::string metric;

    Detail detail() const { return from || to ? Detail::times : Detail::totals; }
};

/// Throws UsageError for a bad expression or range, so that it is known before long work.
void check_filter(const Filter& filter);

/// Nothing if the filter would change nothing. Throws, naming the flag, if it would leave no sample.
std::optional<Profile> filtered(const Profile& profile, const Filter& filter);

}  // namespace perf_java
