#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "formats/text/java_trace.h"
#include "formats/text/views.h"
#include "os/error.h"
#include "os/text.h"
#include "profile/call_sites.h"
#include "profile/events.h"
#include "profile/single_waits.h"
#include "profile/units.h"

namespace perf_java::views {
namespace {

/// Tracks that have no wait in common.
using WaitTracks = std::vector<const Profile*>;

struct TrackedWait : SingleWait {
    const Profile* track;
};

/// In the order of preference: all of a thread's time, all its waits, the tracks of one kind of wait each,
/// and pinning, which happens during those.
std::vector<WaitTracks> choices_of_tracks(Tracks tracks) {
    std::vector<WaitTracks> choices(4);
    for (const Profile& track : tracks) {
        if (!measures_waits(track) || track.samples().empty()) {
            continue;
        }
        const Event& event = event_named(track.info.event);
        const size_t rank = event.weighing == Weighing::wall_time      ? 0
                            : event.weighing == Weighing::blocked_time ? (event.is_only_read ? 2 : 1)
                                                                       : (event.is_only_read ? 3 : 2);
        choices[rank].push_back(&track);
    }
    std::erase(choices, WaitTracks{});
    return choices;
}

bool has_lengths(const Profile* track) {
    return std::ranges::any_of(track->samples(),
                               [](const Sample& sample) { return sample.length.count() > 0; });
}

/// The first choice that has single waits, with them, longest first. Failing that, the first that could have.
std::pair<WaitTracks, std::vector<TrackedWait>> chosen_waits(Tracks tracks) {
    std::vector<WaitTracks> choices = choices_of_tracks(tracks);
    if (choices.empty()) {
        throw Error{"--view waits needs a recording of waits", "Record with -e wall, offcpu, lock or all."};
    }
    std::erase_if(choices,
                  [](const WaitTracks& choice) { return std::ranges::none_of(choice, has_lengths); });
    if (choices.empty()) {
        throw Error{"--view waits needs each wait's time and length, and this input has only their sums",
                    "Keep the recording as .pb.gz, and start it without --totals."};
    }
    for (const WaitTracks& choice : choices) {
        std::vector<TrackedWait> waits;
        for (const Profile* track : choice) {
            for (const SingleWait& wait : single_waits(*track)) {
                waits.push_back({wait, track});
            }
        }
        if (!waits.empty()) {
            std::ranges::stable_sort(waits, std::greater{},
                                     [](const SingleWait& wait) { return wait.sample.length; });
            return {choice, std::move(waits)};
        }
    }
    return {choices.front(), {}};
}

std::optional<UnlistedWaiting> unlisted_waiting(const WaitTracks& tracks,
                                                const std::vector<CallSite>& sites) {
    uint64_t all = 0;
    uint64_t unlisted = 0;
    std::map<std::string_view, uint64_t> places;
    for (const Profile* track : tracks) {
        const std::vector<Doing> doings = sample_doings(*track);
        const std::vector<bool> singles = samples_of_single_waits(*track);
        for (size_t index = 0; index < doings.size(); ++index) {
            const bool waits = doings[index] == Doing::blocked || doings[index] == Doing::waiting;
            all += waits ? track->weight(index) : 0;
            if (waits && !singles[index]) {
                const CallSite& call = sites[track->samples()[index].stack];
                unlisted += track->weight(index);
                places[call.site ? track->name(*call.site) : call.what] += track->weight(index);
            }
        }
    }
    if (unlisted <= all / 10) {
        return std::nullopt;
    }
    return UnlistedWaiting{
        percent_of(unlisted, all),
        std::string{std::ranges::max_element(places, {}, [](const auto& one) { return one.second; })->first}};
}

}  // namespace

WaitsView waits_view(Tracks tracks, const WriteOptions& options) {
    const auto [chosen, waits] = chosen_waits(tracks);
    const Profile& first = *chosen.front();
    const std::vector<CallSite> sites = call_sites(first);
    const auto name_of = [&](std::optional<FrameId> frame) { return frame ? first.name(*frame) : ""; };
    const auto place_of = [&](const SingleWait& wait) {
        const CallSite& call = sites[wait.sample.stack];
        return std::tuple{name_of(call.site), name_of(call.from), call.what};
    };
    std::map<decltype(place_of({})), size_t> rows_of_places;
    for (const SingleWait& wait : waits) {
        rows_of_places[place_of(wait)] = 0;
    }
    // A thousand waits in one queue must not hide the one slow call elsewhere.
    const size_t most_rows = rows_to_show(waits.size(), options.view.limit, 20);
    const size_t most_of_a_place =
        most_rows == waits.size() ? most_rows : std::max<size_t>(2, most_rows / rows_of_places.size());

    const ProfileInfo& info = first.info;
    WaitsView view{.unlisted = unlisted_waiting(chosen, sites),
                   .start_since_epoch = whole_start_since_epoch(info, options.view)};
    for (const Profile* track : chosen) {
        view.events.push_back(track->info.event);
    }
    JavaTraces traces{first};
    for (const TrackedWait& wait : waits) {
        const auto& [site, from, what] = place_of(wait);
        if (view.waits.shown.size() == most_rows || ++rows_of_places[place_of(wait)] > most_of_a_place) {
            ++view.waits.omitted;
            view.most_of_a_call_site = most_of_a_place;
            continue;
        }
        const Sample& sample = wait.sample;
        const std::chrono::nanoseconds offset = sample.time - info.start;
        // Nothing is known of a wait outside the recording.
        const bool is_cut = offset < std::chrono::milliseconds{1} ||
                            offset + sample.length > info.duration - std::chrono::milliseconds{1};
        view.waits.shown.push_back(
            {.event = wait.track->info.event,
             .length_ns = sample.length,
             .is_cut = is_cut,
             .began = {began_at(std::max(sample.time, info.start), info, options.view).at_ns,
                       began_at(sample.time, info, options.view).began_epoch_ns},
             .state = wait.doing == Doing::blocked ? "blocked" : "waiting",
             .thread = thread_name(first, sample.thread),
             .stack = traces.number_of(sample.stack),
             .call_site = unless_empty(site),
             .from = unless_empty(from),
             .what = unless_empty(what)});
    }
    view.stacks = traces.take();
    return view;
}

std::string text_of(const WaitsView& view) {
    const std::string events = printable(prose_list(view.events));
    const std::string unlisted =
        view.unlisted ? fmt::format(
                            "{} of the waiting was only sampled and is not listed, most of all in {}. The "
                            "summary has it.\n",
                            percent_cell(view.unlisted->percent), printable(view.unlisted->mostly_in))
                      : "";
    if (view.waits.shown.empty()) {
        return fmt::format("Of {}, no wait that is not idle was measured singly.\n{}", events, unlisted);
    }
    const auto with_event = [&](const std::string& event, std::vector<std::string> cells) {
        cells.insert(cells.begin() + 3, view.events.size() > 1 ? 1 : 0, event);
        return cells;
    };
    TextTable table{
        with_event("<event", {"length", "<began", "at", "<state", "tid", "<thread", "stack", "call site"})};
    for (const WaitRow& wait : view.waits.shown) {
        table.add(with_event(
            wait.event, {(wait.is_cut ? ">" : "") + short_amount(wait.length_ns.count(), {"", "nanoseconds"}),
                         clock_cell(wait.began), offset_cell(wait.began), wait.state, tid_cell(wait.thread),
                         wait.thread.name, std::to_string(wait.stack),
                         !wait.call_site ? wait.what.value_or("")
                         : wait.from     ? fmt::format("{} (from {})", *wait.call_site, *wait.from)
                                         : *wait.call_site}));
    }
    return fmt::format(
        "The longest waits of {} that are not idle{}{}\n{}{}{}", events,
        view.most_of_a_call_site ? fmt::format(", at most {} of a call site", *view.most_of_a_call_site) : "",
        beginning_text(view.start_since_epoch), table.text(view.waits.omitted), unlisted,
        stacks_text(view.stacks));
}

}  // namespace perf_java::views
