#include "formats/text/survivor_ages.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <numeric>

#include "formats/text/facts.h"
#include "os/clock.h"
#include "profile/call_sites.h"
#include "profile/units.h"

namespace perf_java::views {
namespace {

constexpr size_t age_ranges = std::tuple_size_v<BytesByAge>;

/// Such as "0-12 s" or "1.5-3 min".
std::vector<std::string> age_headings(std::chrono::nanoseconds span) {
    const double seconds = in_seconds(span) / age_ranges;
    const auto [unit, name] = seconds < 60     ? std::pair{1, "s"}
                              : seconds < 3600 ? std::pair{60, "min"}
                                               : std::pair{3600, "h"};
    const double step = seconds / unit;
    const auto bound = [&](size_t index) {
        const double value = step * static_cast<double>(index);
        return value < 10 ? fmt::format("{:.2g}", value) : fmt::format("{:.0f}", value);
    };
    std::vector<std::string> headings(age_ranges);
    for (size_t index = 0; index < age_ranges; ++index) {
        headings[index] = fmt::format("{}-{} {}", bound(index), bound(index + 1), name);
    }
    return headings;
}

}  // namespace

void add_bytes(BytesByAge& sum, const BytesByAge& more) {
    std::ranges::transform(sum, more, sum.begin(), std::plus{});
}

std::vector<BytesByAge> survivors_by_stack(const Profile& profile) {
    const size_t metric =
        std::ranges::find(profile.metrics(), "inuse_space", &Metric::name) - profile.metrics().begin();
    if (metric == profile.metrics().size() || profile.info.age_span.count() <= 0) {
        return {};
    }
    std::vector<BytesByAge> stacks(profile.stacks().size());
    for (size_t index = 0; index < profile.samples().size(); ++index) {
        const Sample& sample = profile.samples()[index];
        const uint64_t bytes = profile.values(index)[metric];
        // Inputs with and without ages have been merged, and a part would pass for the whole.
        if (bytes > 0 && sample.age == Age{}) {
            return {};
        }
        const size_t range =
            std::chrono::nanoseconds{sample.age} * int64_t{age_ranges} / profile.info.age_span;
        stacks[sample.stack].at(std::min(range, age_ranges - 1)) += bytes;
    }
    return stacks;
}

std::string survivor_section(std::optional<std::chrono::nanoseconds> age_span,
                             const std::vector<std::string>& headings, std::span<const SurvivorCells> rows) {
    if (!age_span) {
        return {};
    }
    std::vector<std::string> all_headings = age_headings(*age_span);
    all_headings.insert(all_headings.end(), headings.begin(), headings.end());
    TextTable table{all_headings};
    bool is_empty = true;
    for (const SurvivorCells& row : rows) {
        if (row.bytes != BytesByAge{}) {
            std::vector<std::string> cells;
            for (const uint64_t bytes : row.bytes) {
                cells.push_back(bytes == 0 ? "-" : short_amount(bytes, {"", "bytes"}));
            }
            cells.insert(cells.end(), row.cells.begin(), row.cells.end());
            table.add(std::move(cells));
            is_empty = false;
        }
    }
    return is_empty ? ""
                    : "\nLive bytes by age: a leak has every age, and a bounded cache only the youngest\n" +
                          table.text();
}

Rows<SurvivorRow> survivors_by_call_site(const Profile& profile, std::optional<int> limit) {
    const std::vector<BytesByAge> stacks = survivors_by_stack(profile);
    if (stacks.empty()) {
        return {};
    }
    const std::vector<CallSite> sites = call_sites(profile);
    std::map<std::pair<std::string_view, std::string_view>, BytesByAge> sums;
    for (StackId stack = 0; stack < stacks.size(); ++stack) {
        if (stacks[stack] != BytesByAge{}) {
            const CallSite& call = sites[stack];
            add_bytes(sums[{call.what, call.site ? profile.name(*call.site) : "[the JDK or the JVM]"}],
                      stacks[stack]);
        }
    }
    std::vector<SurvivorRow> rows;
    rows.reserve(sums.size());
    for (const auto& [place, bytes] : sums) {
        rows.push_back({std::string{place.second}, unless_empty(place.first), bytes});
    }
    std::ranges::stable_sort(rows, std::greater{}, [](const SurvivorRow& row) {
        return std::reduce(row.live_bytes_by_age.begin(), row.live_bytes_by_age.end());
    });
    return first_rows(rows, limit, 10, [](const SurvivorRow& row) { return row; });
}

}  // namespace perf_java::views
