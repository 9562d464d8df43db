#include "record/hprof/server.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <csignal>
#include <cstdlib>

#include "attach/load/deliver_agent.h"
#include "os/daemon.h"
#include "os/folder_entries.h"
#include "os/process_status.h"
#include "os/text.h"
#include "record/hprof/session.h"

namespace perf_java::hprof {
namespace {

/// A service manager signals each process of a unit, and the JVM then needs this one for its last dump.
void ignore_signals_for_jvm() {
    for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM, SIGPIPE, SIGXFSZ}) {
        std::signal(number, SIG_IGN);
    }
}

/// It has no `libjvm` if it is not dumpable, or if /proc is missing or that of another pid namespace.
Jvm starting_jvm(pid_t pid) {
    if (link_target("/proc/self") != std::to_string(getpid())) {
        return {.pid = pid, .nspid = pid};
    }
    return describe_jvm(pid).value_or(
        Jvm{.pid = pid,
            .nspid = pid,
            .start_ticks = read_process_status(pid).value_or(ProcessStatus{}).start_ticks});
}

/// The JVM has our ids and has found this program, so it can read what is installed beside that.
std::string agent_for_own_jvm() {
    const std::optional<std::string> installed = installed_agent();
    return installed ? *installed : agent_for_starting_jvms();
}

Reply first_reply(const Options& options) {
    const bool needs_agent = options.cpu_samples || options.cpu_times || options.monitor;
    return {.settings = {.heap_sites = options.heap_sites,
                         .heap_dump = options.heap_dump,
                         .cpu_samples = options.cpu_samples,
                         .cpu_times = options.cpu_times,
                         .monitor = options.monitor,
                         .lineno = options.lineno,
                         .thread = options.thread,
                         .dumps_on_exit = options.dumps_on_exit,
                         .depth = options.depth,
                         .shared_descriptor = descriptor_named(options.file).value_or(0)},
            .agent_path = needs_agent ? agent_for_own_jvm() : ""};
}

/// It does not return: the recorders' threads may be waiting for a JVM that will not answer.
[[noreturn]] void serve_until_jvm_ends(pid_t pid, std::string_view text) {
    LibraryLink library{take_channel(Channel::messages)};
    std::optional<Session> session;
    std::optional<Reply> last;
    try {
        library.keep_waiting();
        const char* more = std::getenv("_JAVA_HPROF_OPTIONS");
        if (const Options options = parse_options(text, more != nullptr ? more : ""); options.wants_help) {
            last = {.exit_status = 0, .out = std::string{options_help()}};
        } else {
            const Reply first = first_reply(options);
            session.emplace(starting_jvm(pid), options, library);
            library.reply(first);
            last = session->run();
        }
    } catch (const std::exception& thrown) {
        const Error error = as_error(thrown);
        const std::string advice = session ? "The program runs on without the profile." : error.fix();
        last = {.exit_status = 1,
                .err = fmt::format("HPROF ERROR: {}{}{}\n", printable(error.what()),
                                   advice.empty() ? "" : ". ", advice)};
    }
    if (session) {
        session->drop_heap();
    }
    if (last) {
        library.reply(*last);
    }
    if (session && last && last->exit_status == 0) {
        session->await_exit_of_agent();
    }
    _exit(0);
}

}  // namespace

void serve_library(pid_t jvm, std::string_view options) {
    if (struct stat status{}; fstat(first_channel, &status) != 0 || !S_ISSOCK(status.st_mode)) {
        throw UsageError{"Only libhprof.so runs this command", "Start the JVM with -agentlib:hprof=help."};
    }
    ignore_signals_for_jvm();
    close_inherited_descriptors(first_channel + channel_count);
    setsid();
    const pid_t orphan = fork();
    if (orphan < 0) {
        throw errno_error("Cannot start a process");
    }
    if (orphan == 0) {
        serve_until_jvm_ends(jvm, options);
    }
}

}  // namespace perf_java::hprof
