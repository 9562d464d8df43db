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

constexpr const char* dump_help = R"(Usage: perf-java dump PID [flags]

Examples:
  perf-java dump 1234                    # write profile-1234.html
  perf-java dump 1234 --from 14:03 -o -  # print a summary of the time since 14:03

Writes all that `perf-java start` has recorded so far. The recording goes on.)";

constexpr const char* stop_help = R"(Usage: perf-java stop PID [flags]

Examples:
  perf-java stop 1234                           # write profile-1234.html
  perf-java stop 1234 -o all.html -o all.pb.gz  # write a page, and keep the recording

Ends the recording that `perf-java start` began, and writes it. This also works after the JVM has
exited.)";

int collect_recording(Arguments arguments, const std::string& request, const char* help) {
    Flags flags{help};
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
    return collect_recording(arguments, "dump", dump_help);
}

int stop(Arguments arguments) {
    return collect_recording(arguments, "stop", stop_help);
}

const Command dump_entry{"dump", dump};
const Command stop_entry{"stop", stop};

}  // namespace
}  // namespace perf_java
