#include "formats/text/call_site_tables.h"

#include <fmt/core.h>

#include <algorithm>
#include <functional>
#include <map>

#include "formats/text/calls_view.h"
#include "formats/text/table.h"
#include "os/text.h"
#include "profile/call_sites.h"
#include "profile/calls.h"
#include "profile/code_origin.h"
#include "profile/doing.h"
#include "profile/events.h"
#include "profile/spelling.h"
#include "profile/units.h"

namespace perf_java {
namespace {

/// Stacks that are alike in `name` share a row. It shows the heaviest of their details.
struct Row {
    std::pair<std::string, std::string> name;
    std::string detail;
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
    std::map<decltype(Row::name), std::map<std::string, uint64_t>> weights;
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
        row.detail = heaviest->first + (details.size() > 1 && !heaviest->first.empty() ? ", ..." : "");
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

bool has_application_code(const Profile& profile) {
    return std::ranges::count(frame_origins(profile), Origin::application, &FrameOrigin::origin) > 0;
}

/// A library's sites are added up under the application's method that calls it. With `joins_libraries`, so
/// are those that no such method calls, under one name.
Row overview_row(const Profile& profile, bool joins_libraries, const CallSite& call, ThreadId thread) {
    const std::string what{without_package(call.what)};
    if (!call.site) {
        return {{without_site(profile, thread), ""}, what};
    }
    const std::string site{without_package(profile.name(*call.site))};
    const std::string from{call.from ? without_package(profile.name(*call.from)) : ""};
    if (call.is_in_library && (call.from || joins_libraries)) {
        return {{call.from ? from : "[libraries alone]", ""},
                what.empty() ? site : fmt::format("{} in {}", what, site)};
    }
    return {{site, ""},
            from.empty() ? what : fmt::format("{}{}(from {})", what, what.empty() ? "" : " ", from)};
}

/// Counted calls are of the leaf, whoever's code that is.
Ranking ranked_calls(const Profile& profile) {
    Ranking ranking{.total = profile.total()};
    const std::vector<MethodCalls> methods = method_calls(profile);
    ranking.rows.reserve(methods.size());
    for (const MethodCalls& method : methods) {
        const Latencies& timed = method.latencies;
        ranking.rows.push_back({{std::string{without_package(method.label)}, ""},
                                timed.count() == 0
                                    ? ""
                                    : fmt::format("mean {}, longest {}", call_time_text(timed.mean()),
                                                  call_time_text(timed.longest())),
                                method.weight});
    }
    return ranking;
}

}  // namespace

std::string call_site_section(const Profile& profile, std::optional<int> limit) {
    const auto [rows, total] = ranked(profile, [&](const CallSite& call, ThreadId thread) {
        return Row{{call.site ? std::string{profile.name(*call.site)} : without_site(profile, thread),
                    std::string{without_package(call.what)}},
                   std::string{call.from ? profile.name(*call.from) : ""}};
    });
    const Metric& metric = profile.metrics()[0];
    TextTable table{{"share", amount_heading(metric), "<what", "call site"}};
    for (const Row& row : std::span{rows}.first(rows_to_show(rows.size(), limit, 10))) {
        const auto& [site, what] = row.name;
        table.add({share_text(row.weight, total), short_amount(row.weight, metric), what,
                   row.detail.empty() ? site : fmt::format("{} (from {})", site, row.detail)});
    }
    const bool is_part = event_named(profile.info.event).measures_switches();
    return rows.empty() ? ""
                        : fmt::format("\nCall sites{}\n{}", is_part ? " of the waits that are not idle" : "",
                                      table.text());
}

std::string call_site_overview(Tracks tracks) {
    // With the heading, that fills a screen of 24 lines.
    constexpr size_t most_rows = 17;
    constexpr double least_percent = 1;
    std::vector<Ranking> rankings;
    for (const Profile& track : tracks) {
        // A server spends a little CPU time in many places of its own, which would crowd the application out.
        const bool joins_libraries = !is_shown_by_call_sites(track) && has_application_code(track);
        Ranking& own = rankings.emplace_back(
            counts_calls(track)
                ? ranked_calls(track)
                : ranked(track, std::bind_front(overview_row, std::cref(track), joins_libraries)));
        std::erase_if(own.rows,
                      [&](const Row& row) { return percent_of(row.weight, own.total) < least_percent; });
    }
    // Each track gets a row in turn, for as long as it has one.
    std::vector<size_t> shown(tracks.size(), 1);
    for (size_t turn = 0, rows = tracks.size(); rows < most_rows && turn < most_rows * tracks.size();
         ++turn) {
        if (const size_t index = turn % tracks.size(); shown[index] < rankings[index].rows.size()) {
            ++shown[index];
            ++rows;
        }
    }
    TextTable table{{"<event", "share", "amount", "<method", "mostly"}};
    for (size_t index = 0; index < tracks.size(); ++index) {
        const Profile& track = tracks[index];
        const auto& [rows, total] = rankings[index];
        if (rows.empty()) {
            table.add({track.info.event, "", "", total == 0 ? "none" : "none has 1%", ""});
        }
        for (const Row& row : std::span{rows}.first(std::min(shown[index], rows.size()))) {
            table.add({&row == rows.data() ? track.info.event : "", share_text(row.weight, total),
                       short_amount(row.weight, track.metrics()[0]), row.name.first, row.detail});
        }
    }
    return table.text();
}

}  // namespace perf_java
