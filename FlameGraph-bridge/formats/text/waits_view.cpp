#include <fmt/core.h>

#include <algorithm>
#include <map>

#include "formats/text/java_trace.h"
#include "formats/text/table.h"
#include "formats/text/views.h"
#include "os/clock.h"
#include "os/error.h"
#include "os/text.h"
#include "profile/call_sites.h"
#include "profile/clock_time.h"
#include "profile/events.h"
#include "profile/single_waits.h"
#include "profile/spelling.h"
#include "profile/units.h"

namespace perf_java {
namespace {

const Profile& track_with_waits(Tracks tracks) {
    for (const Weighing weighing : {Weighing::wall_time, Weighing::blocked_time, Weighing::monitor_wait}) {
        for (const Profile& track : tracks) {
            if (event_named(track.info.event).weighing != weighing || track.samples().empty()) {
                continue;
            }
            if (std::ranges::none_of(track.samples(),
                                     [](const Sample& sample) { return sample.length.count() > 0; })) {
                throw Error{
                    "--view waits needs each wait's time and length, and this input has only their sums",
                    "Keep the recording as .pb.gz, and start it without --totals."};
            }
            return track;
        }
    }
    throw Error{"--view waits needs a recording of waits", "Record with -e wall, offcpu, lock or all."};
}

/// A line if over a tenth of the waiting is in samples that are no single waits.
std::string unlisted_waiting(const Profile& profile, const std::vector<CallSite>& sites) {
    const std::vector<Doing> doings = sample_doings(profile);
    const std::vector<bool> singles = samples_of_single_waits(profile);
    uint64_t all = 0;
    uint64_t unlisted = 0;
    std::map<std::string_view, uint64_t> places;
    for (size_t index = 0; index < doings.size(); ++index) {
        const bool waits = doings[index] == Doing::blocked || doings[index] == Doing::waiting;
        all += waits ? profile.weight(index) : 0;
        if (waits && !singles[index]) {
            const CallSite& call = sites[profile.samples()[index].stack];
            unlisted += profile.weight(index);
            places[call.site ? profile.name(*call.site) : call.what] += profile.weight(index);
        }
    }
    if (unlisted <= all / 10) {
        return {};
    }
    return fmt::format(
        "{} of the waiting was only sampled and is not listed, most of all in {}. The summary has it.\n",
        share_text(unlisted, all),
        printable(std::ranges::max_element(places, {}, [](const auto& one) { return one.second; })->first));
}

}  // namespace

std::string waits_view(Tracks tracks, const WriteOptions& options) {
    const Profile& profile = track_with_waits(tracks);
    const std::vector<SingleWait> waits = single_waits(profile);
    const std::vector<CallSite> sites = call_sites(profile);
    const auto name_of = [&](std::optional<FrameId> frame) { return frame ? profile.name(*frame) : ""; };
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

    const ProfileInfo& info = profile.info;
    const std::chrono::nanoseconds cut_off = info.start - options.view.whole_start.value_or(info.start);
    const bool has_date = info.start_since_epoch.count() != 0;
    TextTable table{{"length", "<began", "at", "<state", "tid", "<thread", "stack", "call site"}};
    JavaTraces traces{profile};
    size_t rows = 0;
    for (const SingleWait& wait : waits) {
        const auto& [site, from, what] = place_of(wait);
        if (rows == most_rows || ++rows_of_places[place_of(wait)] > most_of_a_place) {
            continue;
        }
        ++rows;
        const Sample& sample = wait.sample;
        const std::chrono::nanoseconds offset = sample.time - info.start;
        // Nothing is known of a wait outside the recording.
        const bool is_cut = offset < std::chrono::milliseconds{1} ||
                            offset + sample.length > info.duration - std::chrono::milliseconds{1};
        table.add({(is_cut ? ">" : "") + short_amount(sample.length.count(), {"", "nanoseconds"}),
                   has_date ? time_of_day_text(info.start_since_epoch + offset) : "-",
                   fmt::format("{:.3f}", in_seconds(std::max(offset, {}) + cut_off)),
                   wait.doing == Doing::blocked ? "blocked" : "waiting",
                   thread_id_text(profile.threads()[sample.thread]), thread_label(profile, sample.thread),
                   std::to_string(traces.number_of(sample.stack)),
                   site.empty()   ? std::string{what}
                   : from.empty() ? std::string{site}
                                  : fmt::format("{} (from {})", site, from)});
    }
    if (waits.empty()) {
        return fmt::format("Of {}, no wait that is not idle was measured singly.\n{}", printable(info.event),
                           unlisted_waiting(profile, sites));
    }
    return fmt::format("The longest waits of {} that are not idle{}{}\n{}{}", printable(info.event),
                       rows < waits.size() ? fmt::format(", at most {} of a call site", most_of_a_place) : "",
                       has_date ? ". The recording began " + date_text(info.start_since_epoch - cut_off) : "",
                       table.text(waits.size() - rows) + unlisted_waiting(profile, sites), traces.text());
}

}  // namespace perf_java
