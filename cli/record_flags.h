#pragma once

#include <chrono>
#include <optional>
#include <string>

#include "os/flags.h"
#include "record/record_plan.h"

namespace perf_java {

/// The flags that say what to record and for how long, which `record` and `start` share.
class RecordFlags {
public:
    explicit RecordFlags(Flags& flags);
    RecordFlags(const RecordFlags&) = delete;
    RecordFlags& operator=(const RecordFlags&) = delete;

    /// Each checks its flags, once they are parsed, and throws UsageError.
    RecordPlan plan() const;
    std::optional<std::chrono::nanoseconds> duration() const;

private:
    CallOptions call_options(const RecordPlan& plan) const;

    std::optional<std::string> instrument_;
    std::optional<std::string> slower_than_;
    RecordOptions options_;
    std::vector<std::string> events_;
    std::optional<std::string> duration_;
    std::optional<std::string> sampler_;
    std::optional<std::string> stacks_;
    std::optional<std::string> interval_;
    std::optional<std::string> map_options_;
    bool agent_ = false;
    bool no_agent_ = false;
};

/// A time above 0, such as "30", "1.5s" or "5m". Throws UsageError, naming `flag`.
std::optional<std::chrono::nanoseconds> parse_period(const std::optional<std::string>& text,
                                                     const char* flag);

}  // namespace perf_java
