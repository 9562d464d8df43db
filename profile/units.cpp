#include "profile/units.h"

#include <fmt/core.h>

#include <array>

#include "os/error.h"
#include "os/text.h"

namespace perf_java {
namespace {

std::string scaled_amount(uint64_t value, double step, const std::array<const char*, 4>& units) {
    auto amount = static_cast<double>(value);
    size_t unit = 0;
    for (; amount >= step && unit + 1 < units.size(); ++unit) {
        amount /= step;
    }
    const int decimals = unit == 0 || amount >= 100 ? 0 : amount >= 10 ? 1 : 2;
    return fmt::format("{:.{}f} {}", amount, decimals, units[unit]);
}

bool has_scaled_unit(const Metric& metric) {
    return metric.decimals == 0 && (metric.unit == "nanoseconds" || metric.unit == "bytes");
}

}  // namespace

uint64_t with_decimals(uint64_t value, int from, int to) {
    for (; from < to; ++from) {
        if (__builtin_mul_overflow(value, 10, &value)) {
            throw Error{"One input has fractional counts, and the other's are too large to go with them",
                        "Round the counts, or scale them down."};
        }
    }
    return value;
}

std::string exact_amount(uint64_t value, int decimals, bool commas) {
    std::string fraction;
    for (; decimals > 0; --decimals, value /= 10) {
        if (!fraction.empty() || value % 10 != 0) {
            fraction.insert(0, 1, static_cast<char>('0' + value % 10));
        }
    }
    const std::string whole = commas ? with_commas(value) : std::to_string(value);
    return fraction.empty() ? whole : whole + "." + fraction;
}

std::string short_amount(uint64_t value, const Metric& metric) {
    if (!has_scaled_unit(metric)) {
        return exact_amount(value, metric.decimals, true);
    }
    return metric.unit == "bytes" ? scaled_amount(value, 1024, {"B", "KiB", "MiB", "GiB"})
                                  : scaled_amount(value, 1000, {"ns", "us", "ms", "s"});
}

std::string amount_with_unit(uint64_t value, const Metric& metric) {
    const std::string amount = short_amount(value, metric);
    const size_t letters = metric.unit.size() - (amount == "1" && metric.unit.ends_with('s') ? 1 : 0);
    return amount + (has_scaled_unit(metric) ? "" : " " + printable(metric.unit.substr(0, letters)));
}

}  // namespace perf_java
