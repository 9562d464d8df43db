#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <ranges>

#include "formats/text/survivor_ages.h"
#include "formats/text/table.h"
#include "formats/text/views.h"
#include "os/error.h"
#include "os/text.h"

namespace perf_java {
namespace {

/// For each column, its metric in the heap and in native memory.
constexpr std::array<std::array<std::string_view, 2>, 4> site_metrics{
    {{"inuse_space", "native_inuse_space"},
     {"inuse_objects", "native_inuse_objects"},
     {"alloc_space", "native_space"},
     {"alloc_objects", "native_objects"}}};
constexpr size_t trace_depth = 8;

/// A class, and the innermost frames that allocate it. Each is spelled as in a Java stack trace.
using Site = std::vector<std::string>;

/// The weight, and then one number for each of `site_metrics`.
using SiteCounts = std::array<uint64_t, 1 + site_metrics.size()>;

Site site_of(const Profile& profile, StackId stack) {
    Site site;
    for (; stack != empty_stack && site.size() <= trace_depth; stack = profile.stacks()[stack].parent) {
        const Frame& frame = profile.frames()[profile.stacks()[stack].frame];
        site.push_back(printable(profile.text(frame.name)));
        site.back() +=
            frame.line == 0 ? "" : fmt::format("({}:{})", printable(profile.text(frame.file)), frame.line);
    }
    site.resize(std::max<size_t>(site.size(), 1));
    return site;
}

}  // namespace

bool has_allocation_sites(const Profile& profile) {
    return std::ranges::any_of(profile.metrics(), [](const Metric& metric) {
        return std::ranges::count(std::views::join(site_metrics), metric.name) > 0;
    });
}

std::string sites_view(const Profile& profile, const WriteOptions& options) {
    // As in a SiteCounts, by stack. A metric that the profile lacks is empty.
    std::vector<std::vector<uint64_t>> columns{self_weights(profile)};
    for (const auto& names : site_metrics) {
        const size_t index = std::ranges::find_first_of(profile.metrics(), names, {}, &Metric::name) -
                             profile.metrics().begin();
        columns.push_back(index < profile.metrics().size() ? self_weights(profile, index)
                                                           : std::vector<uint64_t>{});
    }
    if (!has_allocation_sites(profile)) {
        throw Error{"--view sites needs a profile of allocations",
                    "Record with -e alloc, and keep it as .pb.gz."};
    }
    std::map<Site, SiteCounts> totals;
    const std::vector<BytesByAge> survivors = survivors_by_stack(profile);
    std::map<Site, SurvivorRow> ages;
    for (StackId stack = 0; stack < profile.stacks().size(); ++stack) {
        SiteCounts own;
        std::ranges::transform(columns, own.begin(),
                               [&](const auto& column) { return column.empty() ? 0 : column[stack]; });
        if (own != SiteCounts{}) {
            const Site site = site_of(profile, stack);
            SiteCounts& total = totals[site];
            std::ranges::transform(total, own, total.begin(), std::plus{});
            if (!survivors.empty()) {
                ages[site].add(survivors[stack]);
            }
        }
    }
    std::vector<std::pair<Site, SiteCounts>> sites{totals.begin(), totals.end()};
    std::ranges::stable_sort(sites, std::greater{}, &std::pair<Site, SiteCounts>::second);

    const size_t shown = rows_to_show(sites.size(), options.view.limit, 20);
    TextTable table{{"rank", "share", "running", "live bytes", "live objects", "allocated bytes",
                     "allocated objects", "trace", "class"}};
    std::map<Site, size_t> trace_numbers;
    std::string traces;
    std::vector<SurvivorRow> age_rows;
    uint64_t running = 0;
    for (size_t rank = 0; rank < shown; ++rank) {
        const auto& [site, total] = sites[rank];
        const auto [trace, is_new] =
            trace_numbers.try_emplace({site.begin() + 1, site.end()}, trace_numbers.size() + 1);
        if (is_new) {
            traces += fmt::format("\nTrace {}\n    {}\n", trace->second,
                                  site.size() > 1 ? join(trace->first, "\n    ") : "(no frames)");
        }
        running += total[0];
        const auto cell = [&](size_t column) {
            return columns[column].empty() ? "-" : with_commas(sites[rank].second[column]);
        };
        table.add({std::to_string(rank + 1), share_text(total[0], profile.total()),
                   share_text(running, profile.total()), cell(1), cell(2), cell(3), cell(4),
                   std::to_string(trace->second), site.front()});
        age_rows.push_back(
            {ages[site].bytes, {std::to_string(rank + 1), std::to_string(trace->second), site.front()}});
    }
    return fmt::format("Sites by {}, estimated from samples\n{}{}{}", printable(profile.metrics()[0].name),
                       table.text(sites.size() - shown),
                       survivor_section(profile, {"rank", "trace", "class"}, age_rows), traces);
}

}  // namespace perf_java
