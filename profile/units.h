#pragma once

#include <string>

#include "profile/profile_info.h"

namespace perf_java {

/// `value` in units of 10^-`to` instead of 10^-`from`, which is no finer. Throws if it does not fit.
uint64_t with_decimals(uint64_t value, int from, int to);

/// Every digit of a value in units of 10^-decimals, without trailing zeros: "1234.5" or "1,234.5".
std::string exact_amount(uint64_t value, int decimals, bool commas);

/// Short, for a column: "1.50 s", "12.3 MiB", and "1,234" for whatever is counted.
std::string short_amount(uint64_t value, const Metric& metric);

/// The same, with the unit in every case: "1.50 s", "1,234 samples".
std::string amount_with_unit(uint64_t value, const Metric& metric);

inline double percent_of(uint64_t part, uint64_t whole) {
    return whole == 0 ? 0 : 100 * static_cast<double>(part) / static_cast<double>(whole);
}

}  // namespace perf_java
