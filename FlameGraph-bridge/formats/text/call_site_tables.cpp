#include "formats/text/call_site_tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>

#include "formats/text/calls_view.h"
#include "formats/text/facts.h"
#include "os/text.h"
#include "profile/call_sites.h"
#include "profile/calls.h"
#include "profile/code_origin.h"
#include "profile/doing.h"
#include "profile/events.h"
#include "profile/spelling.h"
#include "profile/units.h"

namespace perf_java::views {
namespace {

/// Some of the names of a CallSite. The others are empty.
struct Place {
    std::string site;
    std::string_view what;
    std::string_view from;

    auto operator<=>(const Place&) const = default;
};

/// Stacks that are alike in `name` share a row. It shows the heaviest of their details.
struct Row {
    Place name;
    Place detail;
    bool has_other_details = false;
    uint64_t weight = 0;
};

struct Ranking {
    /// Heaviest first.
    std::vector<Row> rows;
    uint64_t total = 0;
};

/// `describe` gives the Row of a call site in a thread, without its weight. Of an event that has both, only
/// the waits count, since running time has other tables.
template <typename Describe>
Ranking ranked(const Profile& profile, Describe describe) {
    const std::vector<Doing> doings = sample_doings(profile);
    const bool has_waits = measures_waits(profile);
    const std::vector<CallSite> sites = call_sites(profile);
    Profile sums;
    for (size_t index = 0; index < doings.size(); ++index) {
        if (const Sample& sample = profile.samples()[index];
            !has_waits || doings[index] == Doing::blocked || doings[index] == Doing::waiting) {
            sums.add({sample.stack, sites[sample.stack].site ? 0 : sample.thread}, profile.weight(index));
        }
    }
    std::map<Place, std::map<Place, uint64_t>> weights;
    for (size_t index = 0; index < sums.samples().size(); ++index) {
        if (const Sample& sample = sums.samples()[index]; sums.weight(index) > 0) {
            const Row row = describe(sites[sample.stack], sample.thread);
            weights[row.name][row.detail] += sums.weight(index);
        }
    }
    Ranking ranking{.total = sums.total()};
    for (const auto& [name, details] : weights) {
        Row& row = ranking.rows.emplace_back(name);
        const auto heaviest =
            std::ranges::max_element(details, {}, [](const auto& one) { return one.second; });
        row.detail = heaviest->first;
        row.has_other_details = details.size() > 1;
        for (const auto& [detail, weight] : details) {
            row.weight += weight;
        }
    }
    std::ranges::stable_sort(ranking.rows, std::greater{}, &Row::weight);
    return ranking;
}

/// `Cart.total` for the method `com.shop.Cart.total`, and `Cart` for the class `com.shop.Cart`.
std::string_view without_package(std::string_view name) {
    for (size_t dot = name.find('.'); dot != std::string_view::npos; dot = name.find('.')) {
        const bool is_package = name[0] >= 'a' && name[0] <= 'z' && !contains(name.substr(0, dot), " ");
        const std::string_view rest = name.substr(dot + 1);
        if (!is_package || std::ranges::none_of(rest, [](char c) { return c >= 'A' && c <= 'Z'; })) {
            break;
        }
        name = rest;
    }
    return name;
}

/// What has no site is the work of the JDK or the JVM, which its thread's name says most about.
std::string without_site(const Profile& profile, ThreadId thread) {
    const std::string name =
        thread == 0 ? "the JDK or the JVM" : thread_group_name(thread_label(profile, thread));
    return name.starts_with('[') ? name : fmt::format("[{}]", name);
}

/// A library's sites are added up under the application's method that calls it. With `joins_libraries`, so
/// are those that no such method calls, under one name.
Row overview_row(const Profile& profile, bool joins_libraries, const CallSite& call, ThreadId thread) {
    if (!call.site) {
        return {{without_site(profile, thread)}, {.what = call.what}};
    }
    const std::string site{profile.name(*call.site)};
    const std::string_view from = call.from ? profile.name(*call.from) : "";
    if (call.is_in_library && (call.from || joins_libraries)) {
        return {{std::string{call.from ? from : "[libraries alone]"}}, {site, call.what}};
    }
    return {{site}, {.what = call.what, .from = from}};
}

/// With every row.
TrackOverview overview_of(const Profile& track) {
    TrackOverview overview{track.info.event, track.metrics()[0], share_of(track, track.total()).amount};
    if (counts_calls(track)) {
        // Counted calls are of the leaf, whoever's code that is.
        for (const MethodCalls& method : method_calls(track)) {
            overview.methods.push_back({.method = method.label,
                                        .weight = share_of(track, method.weight),
                                        .mean_ns = unless_zero(method.latencies.mean()),
                                        .longest_ns = unless_zero(method.latencies.longest())});
        }
        return overview;
    }
    // A server spends a little CPU time in many places of its own, which would crowd the application out.
    const bool joins_libraries = !is_shown_by_call_sites(track) && has_application_code(track);
    const Ranking ranking = ranked(track, std::bind_front(overview_row, std::cref(track), joins_libraries));
    overview.total.value = ranking.total;
    for (const Row& row : ranking.rows) {
        overview.methods.push_back({.method = row.name.site,
                                    .weight = share_of(track, row.weight, ranking.total),
                                    .what = unless_empty(row.detail.what),
                                    .library_site = unless_empty(row.detail.site),
                                    .from = unless_empty(row.detail.from),
                                    .has_others = row.has_other_details});
    }
    return overview;
}

std::string mostly_cell(const OverviewRow& row) {
    if (row.longest_ns) {
        return fmt::format("mean {}, longest {}", call_time_text(row.mean_ns.value_or(0)),
                           call_time_text(*row.longest_ns));
    }
    std::vector<std::string> words;
    if (row.what) {
        words.emplace_back(without_package(*row.what));
    }
    if (row.library_site) {
        words.push_back(fmt::format("{}{}", row.what ? "in " : "", without_package(*row.library_site)));
    }
    if (row.from) {
        words.push_back(fmt::format("(from {})", without_package(*row.from)));
    }
    return join(words, " ") + (row.has_others && !words.empty() ? ", ..." : "");
}

}  // namespace

bool has_application_code(const Profile& profile) {
    return std::ranges::count(frame_origins(profile), Origin::application, &FrameOrigin::origin) > 0;
}

Rows<CallSiteRow> heaviest_call_sites(const Profile& profile, std::optional<int> limit) {
    const Ranking ranking = ranked(profile, [&](const CallSite& call, ThreadId thread) {
        return Row{
            {call.site ? std::string{profile.name(*call.site)} : without_site(profile, thread), call.what},
            {.from = call.from ? profile.name(*call.from) : ""}};
    });
    return first_rows(ranking.rows, limit, 10, [&](const Row& row) {
        return CallSiteRow{row.name.site, unless_empty(row.name.what), unless_empty(row.detail.from),
                           row.has_other_details, share_of(profile, row.weight, ranking.total)};
    });
}

std::string call_site_section(const TrackSummary& summary) {
    const Metric& metric = summary.track.metric;
    TextTable table{{"share", amount_heading(metric), "<what", "call site"}};
    for (const CallSiteRow& row : summary.call_sites.shown) {
        table.add({percent_cell(row.weight.percent), amount_cell(row.weight, metric),
                   std::string{without_package(row.what.value_or(""))},
                   row.from ? fmt::format("{} (from {}{})", row.call_site, *row.from,
                                          row.has_other_callers ? ", ..." : "")
                            : row.call_site});
    }
    return summary.call_sites.shown.empty()
               ? ""
               : fmt::format("\nCall sites{}\n{}",
                             summary.leaves_out_idle ? " of the waits that are not idle" : "", table.text());
}

std::vector<TrackOverview> call_site_overview(Tracks tracks) {
    // With the heading, that fills a screen of 24 lines.
    constexpr size_t most_rows = 17;
    constexpr double least_percent = 1;
    std::vector<TrackOverview> overview;
    for (const Profile& track : tracks) {
        std::erase_if(overview.emplace_back(overview_of(track)).methods,
                      [&](const OverviewRow& row) { return row.weight.percent < least_percent; });
    }
    // Each track gets a row in turn, for as long as it has one.
    std::vector<size_t> shown(tracks.size(), 1);
    for (size_t turn = 0, rows = tracks.size(); rows < most_rows && turn < most_rows * tracks.size();
         ++turn) {
        if (const size_t index = turn % tracks.size(); shown[index] < overview[index].methods.size()) {
            ++shown[index];
            ++rows;
        }
    }
    for (size_t index = 0; index < tracks.size(); ++index) {
        overview[index].methods.resize(std::min(shown[index], overview[index].methods.size()));
    }
    return overview;
}

std::string overview_text(std::span<const TrackOverview> overview) {
    TextTable table{{"<event", "share", "amount", "<method", "mostly"}};
    for (const TrackOverview& track : overview) {
        if (track.methods.empty()) {
            table.add({track.event, "", "", track.total.value == 0 ? "none" : "none has 1%", ""});
        }
        for (const OverviewRow& row : track.methods) {
            table.add({&row == track.methods.data() ? track.event : "", percent_cell(row.weight.percent),
                       amount_cell(row.weight, track.metric), std::string{without_package(row.method)},
                       mostly_cell(row)});
        }
    }
    return table.text();
}

}  // namespace perf_java::views
