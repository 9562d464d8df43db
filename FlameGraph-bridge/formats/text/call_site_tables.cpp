#include "formats/text/call_site_tables.h"

#include <fmt/core.h>

#include <algorithm>

#include "formats/text/table.h"
#include "os/text.h"
#include "profile/call_sites.h"
#include "profile/doing.h"
#include "profile/events.h"
#include "profile/units.h"

namespace perf_java {
namespace {

struct RankedSites {
    std::vector<SiteTotal> sites;
    uint64_t total = 0;
};

/// Of an event that has both, the waits alone: running time has other tables.
RankedSites ranked_sites(const Profile& profile) {
    const std::vector<Doing> doings = sample_doings(profile);
    const bool has_waits = measures_waits(profile);
    std::vector<bool> counts(doings.size());
    for (size_t index = 0; index < doings.size(); ++index) {
        counts[index] = !has_waits || doings[index] == Doing::blocked || doings[index] == Doing::waiting;
    }
    RankedSites ranked{site_totals(profile, counts)};
    for (const SiteTotal& site : ranked.sites) {
        ranked.total += site.total;
    }
    return ranked;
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

/// "Shop.nap (from Shop.tax, ...)"
template <typename Shorten>
std::string site_text(const Profile& profile, const SiteTotal& site, Shorten shorten) {
    const std::string name{site.site == empty_text ? "[the JDK or the JVM]"
                                                   : shorten(profile.text(site.site))};
    return site.from == empty_text ? name
                                   : fmt::format("{} (from {}{})", name, shorten(profile.text(site.from)),
                                                 site.has_other_callers ? ", ..." : "");
}

}  // namespace

std::string call_site_section(const Profile& profile, std::optional<int> limit) {
    const auto [sites, total] = ranked_sites(profile);
    const Metric& metric = profile.metrics()[0];
    TextTable table{{"share", amount_heading(metric), "<what", "call site"}};
    for (const SiteTotal& site : std::span{sites}.first(rows_to_show(sites.size(), limit, 10))) {
        table.add({share_text(site.total, total), short_amount(site.total, metric),
                   std::string{without_package(site.what)}, site_text(profile, site, std::identity{})});
    }
    const bool is_part = event_named(profile.info.event).measures_switches();
    return sites.empty() ? ""
                         : fmt::format("\nCall sites{}\n{}", is_part ? " of the waits that are not idle" : "",
                                       table.text());
}

std::string call_site_overview(Tracks tracks) {
    // With the heading, that fills a screen of 24 lines.
    constexpr size_t most_rows = 17;
    constexpr double least_percent = 1;
    std::vector<RankedSites> ranked;
    for (const Profile& track : tracks) {
        RankedSites& own = ranked.emplace_back(ranked_sites(track));
        std::erase_if(own.sites, [&](const SiteTotal& site) {
            return percent_of(site.total, own.total) < least_percent;
        });
    }
    // Each track gets a row in turn, for as long as it has one.
    std::vector<size_t> shown(tracks.size(), 1);
    for (size_t turn = 0, rows = tracks.size(); rows < most_rows && turn < most_rows * tracks.size();
         ++turn) {
        if (const size_t index = turn % tracks.size(); shown[index] < ranked[index].sites.size()) {
            ++shown[index];
            ++rows;
        }
    }
    TextTable table{{"<event", "share", "amount", "<what", "call site"}};
    for (size_t index = 0; index < tracks.size(); ++index) {
        const Profile& track = tracks[index];
        const auto& [sites, total] = ranked[index];
        if (sites.empty()) {
            table.add({track.info.event, "", "", "", total == 0 ? "nothing" : "no site has 1%"});
        }
        for (const SiteTotal& site : std::span{sites}.first(std::min(shown[index], sites.size()))) {
            table.add({&site == sites.data() ? track.info.event : "", share_text(site.total, total),
                       short_amount(site.total, track.metrics()[0]), std::string{without_package(site.what)},
                       site_text(track, site, without_package)});
        }
    }
    return table.text();
}

}  // namespace perf_java
