#pragma once

#include <utility>
#include <vector>

#include "formats/perf_data/layout.h"

namespace perf_java {

/// Finds the records that perf writes twice. Now and then its output has the same few again.
/// That needs times in nanoseconds, at which no two real records are equal.
class RepeatedRecords {
public:
    /// Whether an equal record has come lately.
    bool has_seen(const PerfRecord& record, uint64_t time) {
        // The ids and the time are at the start of a sample, and all other records are short.
        const Seen seen{time, std::hash<std::string_view>{}(record.body.substr(0, 128)) + record.type};
        return time != 0 && std::exchange(recent_[time % recent_.size()], seen) == seen;
    }

private:
    using Seen = std::pair<uint64_t, size_t>;

    /// A prime number of them, since a clock may count in steps.
    std::vector<Seen> recent_ = std::vector<Seen>(8191);
};

}  // namespace perf_java
