#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <list>

#include "attach/load/agent_listener.h"
#include "attach/load/attach.h"
#include "cli/command.h"
#include "cli/record_flags.h"
#include "os/clock.h"
#include "os/output_file.h"
#include "os/status.h"
#include "os/stop_request.h"
#include "os/text.h"
#include "record/event_log.h"
#include "record/held_command.h"

namespace perf_java {
namespace {

struct Trace {
    LogOptions options;
    std::optional<std::chrono::nanoseconds> duration;
    Fd file;
    std::list<EventLog> logs;

    void print(const std::string& lines) const {
        write_all(file ? file.get() : STDOUT_FILENO, lines, "the log");
    }

    bool time_is_up() const { return duration && monotonic_now() >= options.origin + *duration; }

    /// Waits a tenth of a second at most, also for `other_fd`.
    void print_new_lines(int other_fd = -1) {
        std::vector<pollfd> wanted{{other_fd, POLLIN, 0}};
        for (EventLog& log : logs) {
            print(log.take_lines());
            wanted.push_back({log.fd(), POLLIN, 0});
        }
        if (logs.remove_if([](const EventLog& log) { return !log.is_open(); }) == 0) {
            poll(wanted.data(), wanted.size(), 100);
        }
    }

    void finish() {
        for (EventLog& log : logs) {
            print(log.finish());
        }
        logs.clear();
    }
};

int trace_jvm(Trace& trace, const Jvm& jvm) {
    Fd connection = connect_agent(jvm, AttachJob::watch);
    catch_stop_requests();
    trace.options.origin = monotonic_now();
    trace.logs.emplace_back(std::move(connection), jvm.pid, false, trace.options);
    while (!trace.logs.empty() && stop_request() == 0 && !trace.time_is_up()) {
        trace.print_new_lines();
    }
    trace.finish();
    return 0;
}

int trace_command(Trace& trace, const std::vector<std::string>& words) {
    std::optional<AgentListener> listener{std::in_place};
    HeldCommand command{words, listener->tool_option()};
    catch_stop_requests();
    trace.options.origin = monotonic_now();
    command.release();
    bool saw_jvm = false;
    while (!command.has_ended() && !trace.time_is_up()) {
        command.pass_on_stop_request();
        while (std::optional<StartingJvm> jvm = listener->accept()) {
            trace.logs.emplace_back(jvm->connection_for_jvmti(), jvm->pid, true, trace.options);
            saw_jvm = true;
        }
        trace.print_new_lines(listener->fd());
    }
    listener.reset();
    trace.finish();
    if (!saw_jvm) {
        print_warning("The command started no JVM that reads JAVA_TOOL_OPTIONS, so there is no log");
    }
    return command.wait();
}

constexpr const char* trace_help = R"(Usage: perf-java trace PID [flags]
       perf-java trace [flags] -- COMMAND...

Examples:
  perf-java trace 1234 -e gc,thread                            # log GC pauses and threads
  perf-java trace --json -o events.jsonl -- java -jar app.jar  # log a whole run, for a program

Logs a JVM's events as they happen, until -d, Ctrl-C or the JVM's exit. This loads the agent. With
a command, it logs every JVM that the command starts, and exits with the command's status.)";

int run_trace(Arguments arguments) {
    const auto dashes = std::ranges::find(arguments, "--");
    const std::vector<std::string> command{dashes == arguments.end() ? dashes : dashes + 1, arguments.end()};
    Trace trace;
    std::vector<std::string> events;
    std::optional<std::string> duration;
    std::string output = "-";
    Flags flags{trace_help};
    flags.under("What to log")
        .add("events,e", "LIST", events,
             "Log only these, separated by commas: jvm, thread, gc, class or compile.")
        .add("duration,d", "TIME", duration,
             "Stop after this long. Give seconds, or a time such as 500ms, 5m or 1h.");
    flags.under("Output")
        .add("output,o", "FILE", output, "Append the log to this file (default stdout).")
        .add("json", trace.options.json, "Write each event as a JSON object on one line.");
    const std::vector<std::string> targets = parse_flags(flags, {arguments.begin(), dashes});
    if (targets.size() + (command.empty() ? 0 : 1) != 1) {
        throw UsageError{"trace takes one JVM, or a command after --", "`perf-java list` shows the JVMs."};
    }
    if (!events.empty()) {
        choose_log_events(join(events, ","), trace.options);
    }
    trace.duration = parse_period(duration, "-d");
    const std::optional<Jvm> jvm = command.empty() ? std::optional{find_jvm(targets.front())} : std::nullopt;
    if (output != "-") {
        trace.file =
            open_file(output, O_WRONLY | O_CREAT | O_APPEND | (is_stream_path(output) ? 0 : O_NOFOLLOW));
    }
    return jvm ? trace_jvm(trace, *jvm) : trace_command(trace, command);
}

const Command trace_subcommand{"trace", run_trace};

}  // namespace
}  // namespace perf_java
