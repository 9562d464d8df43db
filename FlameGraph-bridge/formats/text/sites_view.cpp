#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>

#include "formats/text/table.h"
#include "formats/text/view_parts.h"
#include "os/error.h"
#include "profile/totals.h"
#include "profile/units.h"

namespace perf_java {
namespace {

constexpr std::array<std::string_view, 4> site_metrics{"inuse_space", "inuse_objects", "alloc_space",
                                                       "alloc_objects"};
constexpr size_t trace_depth = 8;

/// A class, and the innermost frames that allocate it. Each is spelled as in a Java stack trace.
using Site = std::vector<std::string>;

struct SiteTotal {
    uint64_t weight = 0;
    std::array<uint64_t, site_metrics.size()> columns{};
};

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

std::string sites_view(const Profile& profile, const ViewOptions& options) {
    std::array<std::vector<uint64_t>, site_metrics.size()> columns;
    for (size_t column = 0; column < columns.size(); ++column) {
        const auto metric = std::ranges::find(profile.metrics(), site_metrics[column], &Metric::name);
        if (metric != profile.metrics().end()) {
            columns[column] = self_weights(profile, metric - profile.metrics().begin());
        }
    }
    if (std::ranges::all_of(columns, [](const auto& column) { return column.empty(); })) {
        throw Error{"--view sites needs a profile of allocations",
                    "Record with -e alloc, and keep it as .pb.gz."};
    }
    const std::vector<uint64_t> weights = self_weights(profile);
    std::map<Site, SiteTotal> totals;
    for (StackId stack = 0; stack < weights.size(); ++stack) {
        if (weights[stack] > 0 || std::ranges::any_of(columns, [&](const auto& column) {
                return !column.empty() && column[stack] > 0;
            })) {
            SiteTotal& total = totals[site_of(profile, stack)];
            total.weight += weights[stack];
            for (size_t column = 0; column < columns.size(); ++column) {
                total.columns[column] += columns[column].empty() ? 0 : columns[column][stack];
            }
        }
    }
    std::vector<std::pair<Site, SiteTotal>> sites{totals.begin(), totals.end()};
    std::ranges::stable_sort(sites, std::greater{}, [](const auto& site) {
        return std::pair{site.second.weight, site.second.columns};
    });

    const size_t shown = rows_to_show(sites.size(), options.limit, 20);
    TextTable table{{"rank", "share", "running", "live bytes", "live objects", "allocated bytes",
                     "allocated objects", "trace", "class"}};
    std::map<Site, size_t> trace_numbers;
    std::string traces;
    uint64_t running = 0;
    for (size_t rank = 0; rank < shown; ++rank) {
        const auto& [site, total] = sites[rank];
        const auto [trace, is_new] =
            trace_numbers.try_emplace({site.begin() + 1, site.end()}, trace_numbers.size() + 1);
        if (is_new) {
            traces += fmt::format("\nTrace {}\n    {}\n", trace->second,
                                  site.size() > 1 ? join(trace->first, "\n    ") : "(no frames)");
        }
        running += total.weight;
        const auto cell = [&](size_t column) {
            return columns[column].empty() ? "-" : with_commas(sites[rank].second.columns[column]);
        };
        table.add({std::to_string(rank + 1), share_text(total.weight, profile.total()),
                   share_text(running, profile.total()), cell(0), cell(1), cell(2), cell(3),
                   std::to_string(trace->second), site.front()});
    }
    return fmt::format("Sites by {}, estimated from samples\n{}{}", printable(profile.metrics()[0].name),
                       table.text(sites.size() - shown), traces);
}

}  // namespace perf_java
