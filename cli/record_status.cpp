#include "cli/record_status.h"

#include <fmt/core.h>

#include <algorithm>

#include "os/status.h"
#include "os/text.h"
#include "profile/tracks.h"
#include "profile/units.h"

namespace perf_java {

std::string describe_progress(RecorderGroup& recorders) {
    std::vector<std::string> amounts;
    std::vector<std::string> named;
    recorders.look_at_progress([&](const Profile& profile) {
        // What is still in use shows only after a collection.
        const auto allocated = std::ranges::find(profile.metrics(), "alloc_space", &Metric::name);
        const size_t metric =
            allocated != profile.metrics().end() ? allocated - profile.metrics().begin() : 0;
        const std::string amount = amount_with_unit(profile.total(metric), profile.metrics()[metric]);
        amounts.push_back(amount + (allocated != profile.metrics().end() ? " allocated" : ""));
        if (!profile.info.event.empty()) {
            named.push_back(fmt::format("{} {}", profile.info.event, amount));
        }
    });
    return amounts.size() == 1 ? amounts.front() : join(named, ", ");
}

std::string describe_counts(Tracks tracks) {
    std::vector<std::string> amounts;
    uint64_t cut = 0;
    uint64_t unnamed = 0;
    for (const Profile& track : tracks) {
        amounts.push_back((tracks.size() > 1 ? track.info.event + " " : "") +
                          amount_with_unit(track.total(), track.metrics().front()));
        cut += track.info.cut_stacks;
        unnamed += track.info.unnamed_frames;
    }
    return fmt::format("{}, {} lost, {} cut stacks, {} unnamed frames", join(amounts, ", "),
                       with_commas(tracks.front().info.lost_samples), with_commas(cut), with_commas(unnamed));
}

void note_lack_of_leaks(Tracks tracks, pid_t pid) {
    for (const Profile& track : tracks) {
        if (shows_no_leak(track)) {
            print_note(fmt::format(
                "{}, so no leak shows. For a slower leak, record for longer or lower --interval.",
                event_named(track.info.event).hooks_allocator
                    ? fmt::format("Process {} has freed every sampled block", pid)
                    : fmt::format("No sampled object of process {} survived the collection", pid)));
        }
    }
}

Error no_samples_error(Tracks tracks, const std::string& subject) {
    const Profile& profile = tracks.front();
    const std::string& event = profile.info.event;
    if (tracks.size() == 1 && event_named(event).weighing == Weighing::calls) {
        return Error{fmt::format("No instrumented method of {} was called", subject),
                     "Check --instrument, or record for longer or under load. A call that began before does "
                     "not count."};
    }
    if (std::ranges::any_of(tracks, may_hide_survivors)) {
        return Error{
            fmt::format("Too little of what {} allocated was sampled to tell whether it leaks", subject),
            "Record for longer. The JVM samples a thread once that has used up its allocation buffer."};
    }
    const bool is_cpu = tracks.size() == 1 && event_named(event).weighing == Weighing::cpu_time;
    return Error{fmt::format("The recording of {} has no samples", subject),
                 is_cpu ? "It was idle, or ended at once. Record for longer or under load, or use -e wall."
                        : fmt::format("No {} event was seen. Record for longer, or under load.", event)};
}

}  // namespace perf_java
