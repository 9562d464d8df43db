#include "formats/text/views.h"

#include <fmt/core.h>

#include <algorithm>

#include "formats/text/calls_view.h"
#include "formats/writers.h"
#include "os/error.h"
#include "os/text.h"
#include "profile/calls.h"
#include "profile/inlined_code.h"

namespace perf_java {
namespace {

/// In the order of `View`.
constexpr std::string_view view_names[] = {"summary", "hot",   "tree",  "callers", "threads",
                                           "lines",   "sites", "waits", "calls"};

}  // namespace

View parse_view(std::string_view name) {
    const auto* found = std::ranges::find(view_names, name);
    if (found == std::end(view_names)) {
        throw UsageError{
            fmt::format("There is no view '{}'", name),
            fmt::format("Use one of {}.", join({std::begin(view_names), std::end(view_names)}, ", "))};
    }
    return static_cast<View>(found - std::begin(view_names));
}

views::Report views::report_of(Tracks tracks, const WriteOptions& options) {
    const std::optional<std::vector<Profile>> told_apart = with_inlined_code_told_apart(tracks);
    tracks = told_apart ? *told_apart : tracks;
    Report report{.view = view_names[static_cast<size_t>(options.view.view)],
                  .title = unless_empty(options.title),
                  .recording = recording_facts(tracks),
                  .warnings = options.view.doubts};
    const Profile* shown = tracks.data();
    const auto first =
        [&](bool (*fits)(const Profile&) = [](const Profile&) { return true; }) -> const Profile& {
        shown = &only_track(tracks, fits, &report.warnings);
        return *shown;
    };
    switch (options.view.view) {
        case View::summary:
            report.findings = summary_view(tracks, options);
            break;
        case View::hot:
            report.findings = hot_view(first(), options);
            break;
        case View::tree:
            report.findings = tree_view(first(), options);
            break;
        case View::callers:
            report.findings = callers_view(first(), options);
            break;
        case View::threads:
            report.findings = threads_view(first(), options);
            break;
        case View::lines:
            report.findings = lines_view(first(), options);
            break;
        case View::sites:
            report.findings = sites_view(first(has_allocation_sites), options);
            break;
        case View::calls:
            report.findings = calls_view(first(counts_calls), options);
            break;
        case View::waits:
            report.findings = waits_view(tracks, options);
            shown = &*std::ranges::find(tracks, std::get<WaitsView>(report.findings).events.front(),
                                        [](const Profile& track) { return track.info.event; });
    }
    std::ranges::copy(data_warnings(tracks, *shown), std::back_inserter(report.warnings));
    return report;
}

void write_text(Tracks tracks, const WriteOptions& options, OutputFile& file) {
    file.write(options.title.empty() ? "" : printable(options.title) + "\n\n");
    file.write(std::visit([](const auto& view) { return views::text_of(view); },
                          views::report_of(tracks, options).findings));
}

}  // namespace perf_java
