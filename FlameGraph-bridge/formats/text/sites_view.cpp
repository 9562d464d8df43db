#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <map>
#include <ranges>

#include "formats/text/java_trace.h"
#include "formats/text/survivor_ages.h"
#include "formats/text/views.h"
#include "os/error.h"
#include "os/text.h"
#include "profile/units.h"

namespace perf_java::views {
namespace {

/// For each column, its metric in the heap and in native memory.
constexpr std::array<std::array<std::string_view, 2>, 4> site_metrics{
    {{"inuse_space", "native_inuse_space"},
     {"inuse_objects", "native_inuse_objects"},
     {"alloc_space", "native_space"},
     {"alloc_objects", "native_objects"}}};
constexpr size_t trace_depth = 8;

/// A class, and the innermost frames that allocate it.
using Site = std::vector<TraceFrame>;

/// The weight, and then one number for each of `site_metrics`.
using SiteCounts = std::array<uint64_t, 1 + site_metrics.size()>;

Site site_of(const Profile& profile, StackId stack) {
    Site site;
    for (; stack != empty_stack && site.size() <= trace_depth; stack = profile.stacks()[stack].parent) {
        site.push_back(trace_frame(profile, profile.frames()[profile.stacks()[stack].frame]));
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

SitesView sites_view(const Profile& profile, const WriteOptions& options) {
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
    std::map<Site, BytesByAge> ages;
    for (StackId stack = 0; stack < profile.stacks().size(); ++stack) {
        SiteCounts own;
        std::ranges::transform(columns, own.begin(),
                               [&](const auto& column) { return column.empty() ? 0 : column[stack]; });
        if (own != SiteCounts{}) {
            const Site site = site_of(profile, stack);
            SiteCounts& total = totals[site];
            std::ranges::transform(total, own, total.begin(), std::plus{});
            if (!survivors.empty()) {
                add_bytes(ages[site], survivors[stack]);
            }
        }
    }
    std::vector<std::pair<Site, SiteCounts>> sites{totals.begin(), totals.end()};
    std::ranges::stable_sort(sites, std::greater{}, &std::pair<Site, SiteCounts>::second);

    SitesView view{.track = track_facts(profile),
                   .age_span_ns = survivors.empty() ? std::nullopt : std::optional{profile.info.age_span},
                   .is_of_a_recording = profile.info.duration.count() > 0};
    std::map<Site, size_t> trace_numbers;
    uint64_t running = 0;
    view.sites = first_rows(sites, options.view.limit, 20, [&](const std::pair<Site, SiteCounts>& one) {
        const auto& [site, total] = one;
        const auto [trace, is_new] =
            trace_numbers.try_emplace({site.begin() + 1, site.end()}, trace_numbers.size() + 1);
        if (is_new) {
            view.traces.push_back({trace->second, {trace->first}});
        }
        running += total[0];
        const auto count = [&](size_t column) {
            return columns[column].empty() ? std::nullopt : std::optional{one.second[column]};
        };
        return SiteRow{.allocated = site.front(),
                       .trace = trace->second,
                       .weight = share_of(profile, total[0]),
                       .running_percent = percent_of(running, profile.total()),
                       .live_bytes = count(1),
                       .live_objects = count(2),
                       .allocated_bytes = count(3),
                       .allocated_objects = count(4),
                       .live_bytes_by_age = survivors.empty() ? std::nullopt : std::optional{ages[site]}};
    });
    return view;
}

std::string text_of(const SitesView& view) {
    TextTable table{{"rank", "share", "running", "live bytes", "live objects", "allocated bytes",
                     "allocated objects", "trace", "class"}};
    std::vector<SurvivorCells> ages;
    const auto cell = [](std::optional<uint64_t> count) { return count ? with_commas(*count) : "-"; };
    for (const SiteRow& site : view.sites.shown) {
        const std::string rank = std::to_string(ages.size() + 1);
        const std::string trace = std::to_string(site.trace);
        table.add({rank, percent_cell(site.weight.percent), percent_cell(site.running_percent),
                   cell(site.live_bytes), cell(site.live_objects), cell(site.allocated_bytes),
                   cell(site.allocated_objects), trace, frame_text(site.allocated)});
        ages.push_back(
            {site.live_bytes_by_age.value_or(BytesByAge{}), {rank, trace, frame_text(site.allocated)}});
    }
    std::string traces;
    for (const auto& [number, frames] : view.traces) {
        traces += fmt::format("\nTrace {}\n{}", number, frames.shown.empty() ? "    (no frames)\n" : "");
        for (const TraceFrame& frame : frames.shown) {
            traces += fmt::format("    {}\n", frame_text(frame));
        }
    }
    return fmt::format("Sites by {}{}\n{}{}{}", printable(view.track.metric.name),
                       view.is_of_a_recording ? ", estimated from samples" : "",
                       table.text(view.sites.omitted),
                       survivor_section(view.age_span_ns, {"rank", "trace", "class"}, ages), traces);
}

}  // namespace perf_java::views
