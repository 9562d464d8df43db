#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/record_flags.h"
#include "cli/record_outputs.h"
#include "formats/pprof/write.h"
#include "os/daemon.h"
#include "os/output_file.h"
#include "os/status.h"
#include "os/stop_request.h"
#include "os/text.h"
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

/// The names stay raw, so that `dump` and `stop` can choose.
void save_in_background(const std::string& path, const Jvm& jvm, const RecordOptions& options,
                        Profile& profile) {
    if (profile.total() == 0) {
        throw no_samples_error(profile, fmt::format("JVM {}", jvm.pid));
    }
    describe_target(profile.info, jvm);
    const Filter filter{.spelling = {true, options.map_options}};
    const std::optional<Profile> narrowed = filtered(profile, filter);
    spell(profile, filter.spelling);
    OutputFile file{path, 0600};
    write_pprof(narrowed ? *narrowed : profile, {}, file);
    file.commit();
}

/// Returns the request to stop, if that is what ended the recording.
std::optional<RequestListener::Request> serve_while_recording(const BackgroundRecording& background,
                                                              RequestListener& listener, const Jvm& jvm,
                                                              const RecordOptions& options,
                                                              Recorder& recorder, const Schedule& schedule) {
    while (recorder.pump() && !schedule.is_over()) {
        auto request = listener.next({});
        if (request && request->word == "stop") {
            return request;
        }
        if (request) {
            request->answer_with([&] {
                if (request->word == "dump") {
                    Profile so_far = recorder.snapshot();
                    save_in_background(background.dump_path(), jvm, options, so_far);
                }
                const Profile& profile = recorder.profile();
                return fmt::format("JVM {} ({}) is being recorded by process {}: {}, {}, {}, {} lost",
                                   jvm.pid, jvm.main_class, getpid(), profile.info.event,
                                   describe_elapsed(schedule), describe_progress(profile),
                                   with_commas(profile.info.lost_samples));
            });
        }
    }
    return std::nullopt;
}

/// On a full disk, holds on to the profile and tries again at each request, until a signal ends it.
void save_at_the_end(const BackgroundRecording& background, RequestListener& listener, const Jvm& jvm,
                     const RecordOptions& options, Profile& profile,
                     std::optional<RequestListener::Request> request) {
    for (bool is_first = true; is_first || stop_request() == 0; is_first = false) {
        if (is_first || request) {
            std::optional<Error> failure;
            try {
                save_in_background(background.profile_path(), jvm, options, profile);
            } catch (const Error& error) {
                failure =
                    profile.total() == 0
                        ? error
                        : Error{error.what(), fmt::format("Process {} still holds the recording. Make room "
                                                          "there, and run `perf-java stop {}`.",
                                                          getpid(), jvm.pid)};
            }
            const auto outcome = [&] { return failure ? throw Error{*failure} : std::string{}; };
            if (!failure || profile.total() == 0) {
                request ? request->answer_with(outcome) : void(outcome());
                return;
            }
            if (request) {
                request->answer_with(outcome);
            }
        }
        request = listener.next(std::chrono::seconds{1});
    }
}

int start(Arguments arguments) {
    Flags flags{
        "perf-java start PID [flags]\n\n"
        "Starts a recording in the background. `status` shows it, `dump` writes it so far, and `stop` ends "
        "and\n"
        "writes it. If the JVM exits or -d passes first, the profile waits for `stop`."};
    RecordFlags record_flags{flags};
    bool totals = false;
    flags.add("totals", totals,
              "Keep no times, and so no timeline. Memory then does not grow with the samples.");
    const auto names = flags.parse(arguments);
    if (!names) {
        return 0;
    }
    RecordOptions options = record_flags.options();
    options.detail = totals ? Detail::totals : Detail::times;

    const auto duration = record_flags.duration();
    const Jvm jvm = find_jvm(only_jvm_name(*names));
    const BackgroundRecording background{jvm.pid};

    return run_as_daemon([&](const Detach& detach) {
        const Fd log = claim_background(background);
        catch_stop_requests();
        std::unique_ptr<Recorder> recorder;
        try {
            recorder = start_recording(jvm, options);
        } catch (const Error&) {
            background.remove_files();
            throw;
        }
        RequestListener listener{background.socket_path()};
        print_status(fmt::format("`perf-java stop {}` ends it and writes the profile.", jvm.pid));
        detach(log);
        auto stop = serve_while_recording(background, listener, jvm, options, *recorder, {duration});
        Profile profile = recorder->finish();
        recorder.reset();
        save_at_the_end(background, listener, jvm, options, profile, std::move(stop));
    });
}

const Command start_entry{"start", "Start a recording in the background", start};

}  // namespace
}  // namespace perf_java
