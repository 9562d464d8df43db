#pragma once

#include <chrono>
#include <ctime>
#include <optional>
#include <string>
#include <string_view>

#include "jit/host_clock.h"

namespace perf_java {

/// The clock of recordings, journals and deadlines.
inline std::chrono::nanoseconds monotonic_now() {
    return host_clock_now();
}

inline double in_seconds(std::chrono::nanoseconds time) {
    return std::chrono::duration<double>{time}.count();
}

/// `format` is strftime's.
std::string utc_text(const char* format, std::time_t time);

/// A length of time as people type it: "2.5" for seconds, "500ms", "3m" or "1h". Nothing for other text.
std::optional<std::chrono::nanoseconds> parse_time(std::string_view text);

}  // namespace perf_java
