#include <fmt/core.h>

#include <algorithm>

#include "cli/command.h"
#include "cli/record_flags.h"
#include "cli/record_outputs.h"
#include "os/status.h"
#include "os/stop_request.h"
#include "record/command_recording.h"
#include "record/every_jvm.h"
#include "record/samplers/samplers.h"

namespace perf_java {
namespace {

struct RecordJob {
    RecordPlan plan;
    std::optional<std::chrono::nanoseconds> duration;
    RecordOutputs& outputs;
    bool runs_command = false;

    Schedule schedule_from_now() const { return {duration, outputs.every()}; }

    void run(RecorderGroup& recorder, const Jvm& jvm, const Schedule& schedule,
             const std::function<void()>& between_steps = {}) const {
        const auto deliver = [&](std::vector<Profile> tracks, int64_t period) {
            const bool is_whole_run =
                runs_command && !schedule.every && !schedule.is_over() && !recorder.early_end();
            for (Profile& track : tracks) {
                track.info.extent = is_whole_run ? Extent::run : Extent::window;
            }
            outputs.deliver(
                {std::move(tracks), jvm.pid, period, schedule.date_of(period), recorder.data_failure()}, jvm);
        };
        run_recording(recorder, schedule, deliver, between_steps);
        if (const std::optional<Error> failure = recorder.early_end()) {
            outputs.count_failure(*failure);
        }
    }
};

int record_one_jvm(const RecordJob& job, const std::string& name) {
    const Jvm jvm = find_jvm(name);
    catch_stop_requests(true);
    const auto recorder = start_recording(jvm, job.outputs.fitted(job.plan, jvm, job.schedule_from_now()));
    const Schedule schedule = job.schedule_from_now();
    std::chrono::nanoseconds next_progress{};
    job.run(*recorder, jvm, schedule, [&] {
        if (schedule.elapsed() >= next_progress) {
            show_progress(fmt::format("{}, {}. Ctrl-C ends it.", describe_elapsed(schedule),
                                      describe_progress(*recorder)));
            next_progress += std::chrono::milliseconds{500};
        }
    });
    if (!is_running(jvm)) {
        print_note(fmt::format("JVM {} has exited", jvm.pid));
    }
    return job.outputs.finish(schedule) ? 0 : 1;
}

int record_all_jvms(const RecordJob& job) {
    // What no JVM could be recorded with fails at once.
    SamplerChoices samplers;
    job.plan.start_each([&](const RecordOptions& options) {
        if (!options.is_agent_event()) {
            samplers.of(options);
        }
    });
    catch_stop_requests(true);
    const Schedule schedule = job.schedule_from_now();
    const EveryJvmResult result = record_every_jvm(schedule, [&](const Jvm& jvm) {
        job.run(*start_recording(jvm, job.outputs.fitted(job.plan, jvm, schedule), &samplers), jvm, schedule);
    });
    if (result.recorded == 0 && !schedule.every) {
        throw Error{"No JVM was recorded",
                    "`perf-java list` shows the JVMs. Only root may record other users'."};
    }
    // On a host that had no JVM, a service that is stopped has not failed.
    return (result.recorded == 0 || job.outputs.finish(schedule)) && result.failed == 0 ? 0 : 1;
}

int record_command(const RecordJob& job, const std::vector<std::string>& command) {
    CommandRecording recording{command, job.plan};
    catch_stop_requests();
    recording.start(job.outputs.fitted(job.plan, recording.subject(), job.schedule_from_now()));
    const Schedule schedule = job.schedule_from_now();
    // Whatever becomes of the recording, the command runs to its end, and its failure comes before ours.
    const int own_status = report_errors([&] {
        job.run(recording.recorders(), recording.subject(), schedule);
        return job.outputs.finish_files(schedule) ? 0 : 1;
    });
    // This passes a signal on to the command, whose time to shut down must not go to a slow server.
    const int status = recording.wait();
    const int push_status = job.outputs.finish_push() ? 0 : 1;
    return status != 0 ? status : own_status != 0 ? own_status : push_status;
}

constexpr const char* record_help = R"(Usage: perf-java record PID|--all [flags]
       perf-java record [flags] -- COMMAND...

Examples:
  perf-java record 1234 -d 30                           # CPU time, into profile-1234.html
  perf-java record 1234 -e wall -d 30 -o -              # where threads wait, as text
  perf-java record 1234 -e all -d 30 -o incident.pb.gz  # four events, to `report` on later
  perf-java record 1234 -e alloc --live -d 5m -o -      # who allocates the objects that stay
  perf-java record 1234 -e calls --instrument 'Cart\.' --slower-than 50ms -d 30 -o -
  perf-java record --all -d 30 -o 'jvm-%p.svg'          # a flame graph for each JVM
  perf-java record -o build.html -- mvn package         # a command, from its start to its end

Records one JVM, every JVM, or a command and the JVMs that it starts. The recording ends after -d,
on Ctrl-C, or when its target exits. A main class or a jar can stand for PID. Without -o, the
output is profile-PID.html. Besides the formats under --output, record can write perf's .data.)";

int record(Arguments arguments) {
    Flags flags{record_help};
    bool all = false;
    flags.under("What to record")
        .add("all", all, "Record every JVM that you may profile, including those that start later.");
    RecordFlags record_flags{flags};
    RecordOutputs outputs{flags};
    const auto dashes = std::ranges::find(arguments, "--");
    const std::vector<std::string> names = parse_flags(flags, {arguments.begin(), dashes});
    const std::vector<std::string> command{dashes == arguments.end() ? dashes : dashes + 1, arguments.end()};
    if (names.size() + (all ? 1 : 0) + (command.empty() ? 0 : 1) != 1) {
        throw UsageError{"Say what to record: one PID, --all, or a command after --",
                         "`perf-java list` shows the JVMs."};
    }
    RecordJob job{record_flags.plan(), record_flags.duration(), outputs, !command.empty()};
    outputs.prepare(names.empty() ? "profile" : "profile-%p", all, job.plan);
    if (all) {
        return record_all_jvms(job);
    }
    return command.empty() ? record_one_jvm(job, names.front()) : record_command(job, command);
}

const Command record_entry{"record", record};

}  // namespace
}  // namespace perf_java
