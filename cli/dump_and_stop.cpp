#include <fmt/core.h>

#include <algorithm>

#include "cli/command.h"
#include "cli/output_flags.h"
#include "cli/record_outputs.h"
#include "formats/read_profiles.h"
#include "os/status.h"
#include "os/text.h"
#include "record/background.h"
#include "record/recorder.h"

// `dump` and `stop`, which differ only in whether the recording goes on.
namespace perf_java {
namespace {

int collect_recording(Arguments arguments, const std::string& request, const std::string& description) {
    Flags flags{
        fmt::format("perf-java {} PID [-o FILE]... [flags]\n\n{}\nThe default output is profile-PID.html.",
                    request, description)};
    OutputFlags outputs{flags};
    const auto background = BackgroundRecording::of(only_jvm_name(parse_flags(flags, arguments)));
    outputs.prepare(fmt::format("profile-{}.html", background.pid()));
    for (const Output& output : outputs.outputs()) {
        if (output.is_perf_data()) {
            throw UsageError{"A background recording keeps no perf.data",
                             "Write .pb.gz, or use `perf-java record -o FILE.data`."};
        }
    }
    const bool goes_on = background.ask(request).has_value();
    if (!goes_on && !background.has_saved_profile()) {
        background.throw_absent();
    }
    Input input{goes_on ? background.dump_path() : background.profile_path()};
    const std::vector<Profile> tracks = read_tracks(input, {.detail = outputs.detail()});
    std::vector<std::string> events(tracks.size());
    std::ranges::transform(tracks, events.begin(), [](const Profile& track) { return track.info.event; });
    std::vector<std::string> paths;
    try {
        if (request == "stop") {
            outputs.require_room_for(events);
        }
        paths = outputs.write(tracks);
    } catch (const Error& error) {
        throw Error{error.what(), fmt::format("{} The recording is kept: run `perf-java {} {}` again.",
                                              error.fix(), request, background.pid())};
    }
    if (request == "stop") {
        background.remove_files();
    }
    print_status(fmt::format("Wrote {}: {}", prose_list(paths), describe_counts(tracks)));
    const auto is_cut_short = [](const std::string& line) { return contains(line, cut_short_warning); };
    return std::ranges::any_of(tracks.front().info.warnings, is_cut_short) ? 1 : 0;
}

int dump(Arguments arguments) {
    return collect_recording(arguments, "dump",
                             "Writes all that `start` has recorded so far, and lets it go on.");
}

int stop(Arguments arguments) {
    return collect_recording(
        arguments, "stop", "Ends the recording that `start` began, and writes it. The JVM may have exited.");
}

const Command dump_entry{"dump", "Write a background recording so far", dump};
const Command stop_entry{"stop", "End a background recording and write it", stop};

}  // namespace
}  // namespace perf_java
