#include <fmt/core.h>
#include <sys/file.h>
#include <unistd.h>

#include "cli/command.h"
#include "cli/record_flags.h"
#include "cli/record_outputs.h"
#include "cli/recorder/background.h"
#include "cli/recorder/combine.h"
#include "os/daemon.h"
#include "os/output_file.h"
#include "os/status.h"
#include "os/stop_request.h"
#include "write/pprof.h"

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
    if (ftruncate(log.get(), 0) != 0) {
        throw errno_error("Cannot write " + background.log_path());
    }
    return log;
}

void save_in_background(const BackgroundRecording& background, const Jvm& jvm, const Profile& profile) {
    std::optional<Profile> copy;
    combine(copy, profile);
    describe_target(copy->info, jvm);
    if (copy->total() == 0) {
        throw no_samples_error(*copy, fmt::format("JVM {}", jvm.pid));
    }
    OutputFile file{background.profile_path(), 0600};
    write_pprof(*copy, file);
    file.commit();
}

void serve_in_background(const BackgroundRecording& background, RequestListener& listener, const Jvm& jvm,
                         Recorder& recorder, const Schedule& schedule) {
    std::optional<RequestListener::Request> stop;
    while (!stop && recorder.pump() && !schedule.is_over()) {
        auto request = listener.next();
        if (request && request->word == "stop") {
            stop = std::move(request);
        } else if (request) {
            request->answer_with([&] {
                const Profile& profile = recorder.profile();
                if (request->word == "dump") {
                    save_in_background(background, jvm, profile);
                }
                return fmt::format("JVM {} ({}) is being recorded by process {}: {}, {}, {}", jvm.pid,
                                   jvm.main_class, getpid(), profile.info.event, describe_elapsed(schedule),
                                   describe_counts(profile));
            });
        }
    }
    const auto finish = [&] {
        save_in_background(background, jvm, recorder.finish());
        return std::string{"stopped"};
    };
    stop ? stop->answer_with(finish) : void(finish());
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
    options.raw_names = true;  // `dump` and `stop` tidy them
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
        serve_in_background(background, listener, jvm, *recorder, {duration});
    });
}

const Command start_entry{"start", "Start a recording in the background", start};

}  // namespace
}  // namespace perf_java
