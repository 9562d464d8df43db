#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/record_flags.h"
#include "cli/record_outputs.h"
#include "os/daemon.h"
#include "os/status.h"
#include "os/stop_request.h"
#include "os/text.h"
#include "profile/tracks.h"
#include "record/background.h"

namespace perf_java {
namespace {

/// The lock on the log is what makes a recorder the only one.
Fd claim_background(const BackgroundRecording& background) {
    Fd log = open_file(background.log_path(), O_WRONLY | O_CREAT | O_APPEND, 0600);
    const pid_t pid = background.pid();
    if (flock(log.get(), LOCK_EX | LOCK_NB) != 0) {
        throw Error{fmt::format("JVM {} is being recorded in the background already", pid),
                    fmt::format("`perf-java stop {}` ends that recording.", pid)};
    }
    if (background.has_saved_profile()) {
        throw Error{fmt::format("An earlier recording of JVM {} has not been collected", pid),
                    fmt::format("`perf-java stop {} -o FILE` writes it; -o /dev/null drops it.", pid)};
    }
    unlink(background.dump_path().c_str());
    if (ftruncate(log.get(), 0) != 0) {
        throw errno_error("Cannot write " + background.log_path());
    }
    return log;
}

/// What the process that `start` leaves behind does.
struct BackgroundJob {
    using Request = RequestListener::Request;

    const Jvm& jvm;
    const RecordPlan& plan;
    const BackgroundRecording& background;
    RequestListener listener{background.socket_path()};

    void save(std::vector<Profile>& tracks, const std::string& path) const {
        if (!has_result(tracks)) {
            throw no_samples_error(tracks, fmt::format("JVM {}", jvm.pid));
        }
        for (Profile& track : tracks) {
            describe_target(track.info, jvm);
        }
        keep_for_report(tracks, plan.options.map_options, path);
    }

    /// Returns the request to stop, if that is what ended the recording.
    std::optional<Request> serve_while_recording(RecorderGroup& recorder, const Schedule& schedule) {
        while (recorder.pump() && !schedule.is_over()) {
            std::optional<Request> request = listener.next({});
            if (request && request->word == "stop") {
                return request;
            }
            if (request) {
                request->answer_with([&] { return serve(request->word, recorder, schedule); });
            }
        }
        return std::nullopt;
    }

    std::string serve(const std::string& word, RecorderGroup& recorder, const Schedule& schedule) const {
        if (word == "dump") {
            std::vector<Profile> so_far = recorder.snapshot();
            save(so_far, background.dump_path());
        }
        uint64_t lost = 0;
        recorder.look_at_progress([&](const Profile& profile) { lost += profile.info.lost_samples; });
        return fmt::format("JVM {} ({}) is being recorded by process {}: {}, {}, {}, {} lost", jvm.pid,
                           jvm.main_class, getpid(), join(plan.events, ","), describe_elapsed(schedule),
                           describe_progress(recorder), with_commas(lost));
    }

    /// On a full disk, holds on to the profile and tries again at each request, until a signal ends it.
    void save_at_the_end(std::vector<Profile>& tracks, std::optional<Request> request) {
        do {
            std::optional<Error> failure = failure_of([&] { save(tracks, background.profile_path()); });
            const bool may_try_again = failure && has_result(tracks);
            if (may_try_again) {
                failure =
                    Error{failure->what(), fmt::format("Process {} still holds the recording. Make room "
                                                       "there, and run `perf-java stop {}`.",
                                                       getpid(), jvm.pid)};
            }
            if (request) {
                request->answer_with([&] { return failure ? throw Error{*failure} : std::string{}; });
            } else if (failure && !may_try_again) {
                throw Error{*failure};
            }
            for (request.reset(); may_try_again && !request && stop_request() == 0;) {
                request = listener.next(std::chrono::seconds{1});
            }
        } while (request);
    }
};

constexpr const char* start_help = R"(Usage: perf-java start PID [flags]

Examples:
  perf-java start 1234                # record CPU time until `perf-java stop 1234`
  perf-java start 1234 -e all -d 10m  # record four events, for ten minutes at most

Starts a recording in the background. `status` shows how it is going, `dump` writes what it has so
far, and `stop` ends it and writes it. If the JVM exits or -d passes first, the profile is kept
until you run `stop`.)";

int start(Arguments arguments) {
    Flags flags{start_help};
    RecordFlags record_flags{flags};
    bool totals = false;
    flags.under("What to record")
        .add("totals", totals,
             "Keep only totals, with no timeline, so that memory does not grow with the number of samples.");
    const std::vector<std::string> names = parse_flags(flags, arguments);
    RecordPlan plan = record_flags.plan();
    plan.options.detail = totals ? Detail::totals : Detail::times;
    const auto duration = record_flags.duration();
    const Jvm jvm = find_jvm(only_jvm_name(names));
    const BackgroundRecording background{jvm.pid};

    return run_as_daemon([&](const Detach& detach) {
        const Fd log = claim_background(background);
        catch_stop_requests();
        std::unique_ptr<RecorderGroup> recorder;
        try {
            recorder = start_recording(jvm, plan);
        } catch (const Error&) {
            background.remove_files();
            throw;
        }
        BackgroundJob job{jvm, plan, background};
        print_status(fmt::format("`perf-java stop {}` ends it and writes the profile.", jvm.pid));
        detach(log);
        auto stop = job.serve_while_recording(*recorder, {duration});
        std::vector<Profile> tracks = recorder->finish();
        recorder.reset();
        job.save_at_the_end(tracks, std::move(stop));
    });
}

const Command start_entry{"start", start};

}  // namespace
}  // namespace perf_java
