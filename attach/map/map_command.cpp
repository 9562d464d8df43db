#include "attach/map/map_command.h"

#include <fmt/core.h>
#include <malloc.h>
#include <unistd.h>

#include <csignal>
#include <cstdio>
#include <mutex>
#include <thread>

#include "attach/map/write_map.h"
#include "jit/map_options.h"
#include "os/clock.h"
#include "os/descriptor_limit.h"
#include "os/error.h"
#include "os/status.h"
#include "os/text.h"

namespace perf_java {
namespace {

MapSource parse_map_source(const std::string& name) {
    for (const MapSource source :
         {MapSource::automatic, MapSource::agent, MapSource::memory, MapSource::jcmd}) {
        if (name == name_of(source)) {
            return source;
        }
    }
    throw UsageError{fmt::format("--via cannot take '{}'", name), "Give auto, agent, memory or jcmd."};
}

std::chrono::nanoseconds parse_timeout(const std::optional<std::string>& text) {
    const std::optional<std::chrono::nanoseconds> time = text ? parse_time(*text) : default_attach_timeout;
    if (!time || time->count() == 0 || *time > std::chrono::hours{24}) {
        throw UsageError{fmt::format("--timeout cannot take '{}'", *text),
                         "Give seconds above 0, or a time such as 500ms, up to a day."};
    }
    return *time;
}

void check_map_options(const MapRequest& request) {
    const AgentOptions options = parse_agent_options(request.options);
    for (const std::string& word : options.unknown) {
        print_warning(
            fmt::format("'{}' is no map option, and is ignored. The options are {}.", word, known_options));
    }
    if (options.asks_for_debug_dump) {
        print_note("debug_dump_unfold_entries does nothing. unfoldall shows the same chains.");
    }
    if (options.follow && options.unfollow) {
        throw UsageError{"follow and unfollow rule each other out", "Give one of them."};
    }
    if (options.follow && request.via != MapSource::automatic && request.via != MapSource::agent) {
        throw UsageError{"Only the agent can follow a JVM", "Leave out --via."};
    }
}

/// A tenth of a small map's time would go into getting memory from the kernel and giving it back. So each
/// step takes the memory that the one before has freed.
void keep_freed_memory() {
    mallopt(M_MMAP_THRESHOLD, 1 << 20);
    mallopt(M_TOP_PAD, 2 << 20);
    mallopt(M_TRIM_THRESHOLD, 4 << 20);
}

std::string map_summary(const WrittenMap& map) {
    return fmt::format("{} ({} lines, via {})", map.path, with_commas(map.lines), name_of(map.via));
}

int map_one(const std::string& target, const MapRequest& request) {
    const Jvm jvm = find_jvm(target, request.timeout);
    const WrittenMap map = write_map(jvm, request);
    for (const std::string& note : map.notes) {
        print_note(note);
    }
    print_status("Wrote " + map_summary(map));
    return 0;
}

/// Each JVM has a thread, so one that hangs holds up no other, and its line appears as soon as it is done.
int map_all(const MapRequest& request) {
    raise_descriptor_limit();
    const std::vector<Jvm> jvms = all_jvms();
    if (jvms.empty()) {
        print_note(geteuid() == 0 ? "No JVM is running."
                                  : "You have no JVM running. Root sees those of all users.");
    }
    std::mutex printing;
    int status = 0;
    const auto map_and_report = [&](const Jvm& jvm) {
        WrittenMap map;
        std::string failure;
        try {
            map = write_map(find_jvm(std::to_string(jvm.pid), request.timeout), request);
        } catch (const std::exception& thrown) {
            const Error error = as_error(thrown);
            failure = fmt::format("failed: {}. {}", error.what(), error.fix());
        }
        const std::scoped_lock lock{printing};
        status = failure.empty() ? status : 1;
        fmt::print("{} {}: {}\n", jvm.pid, printable(jvm.main_class),
                   printable(failure.empty() ? map_summary(map) : trim(failure)));
        std::fflush(stdout);
        for (const std::string& note : map.notes) {
            print_note(fmt::format("{}: {}", jvm.pid, note));
        }
    };
    std::vector<std::jthread> threads;
    threads.reserve(jvms.size());
    for (const Jvm& jvm : jvms) {
        threads.emplace_back(map_and_report, std::cref(jvm));
    }
    threads.clear();
    return status;
}

/// {0} is the program, and {1} its usage.
constexpr const char* map_help = R"(Usage: {1}

Examples:
  {0} 1234                      # write /tmp/perf-1234.map
  {0} 1234 --options unfoldall  # name the inlined methods too
  {0} --all                     # write a map for every JVM

Writes /tmp/perf-PID.map, from which perf names a JVM's compiled code. You need this only for perf's
own commands, such as `perf top`. `perf-java record` needs no map.)";

}  // namespace

int run_map_command(std::string_view program, Arguments arguments) {
    bool all = false;
    bool follow = false;
    bool unfollow = false;
    std::vector<std::string> options;
    std::string via = "auto";
    std::optional<std::string> timeout;
    const std::string usage = fmt::format("{} PID|NAME|--all [flags]", program);
    const std::string options_help =
        fmt::format("Apply these map options, separated by commas: {}.", known_options);
    const auto targets =
        Flags{fmt::format(map_help, program, usage)}
            .under("What to write")
            .add("all", all, "Write a map for every JVM that you may profile, in parallel.")
            .add("options", "LIST", options, options_help.c_str())
            .add("follow", follow, "Have the agent keep the map up to date, and write a journal of the code.")
            .add("unfollow", unfollow, "End what --follow began.")
            .under("How to reach the JVM")
            .add("via", "SOURCE", via,
                 "Take the names from memory (read from outside), agent or jcmd. The default, auto, uses the "
                 "first that works.")
            .add("timeout", "SECONDS", timeout, "Wait this long for a JVM to answer (default 10).")
            .parse(arguments);
    if (!targets) {
        return 0;
    }
    if (targets->empty() && !all) {
        throw UsageError{"No pid was given", "Usage: " + usage};
    }
    // As with create-java-perf-map.sh, the options may also follow the pid.
    const bool ends_in_options = !all && targets->size() == 2 && !parse_integer<pid_t>(targets->back());
    if (ends_in_options) {
        options.push_back(targets->back());
    } else if (targets->size() != (all ? 0 : 1)) {
        throw UsageError{"Name one JVM, or give --all", "Usage: " + usage};
    }
    if (follow) {
        options.emplace_back("follow");
    }
    if (unfollow) {
        options.emplace_back("unfollow");
    }
    const MapRequest request{join(options, ","), parse_map_source(via), parse_timeout(timeout)};
    check_map_options(request);
    // With `ulimit -f`, a write that is too long must fail and not kill us.
    std::signal(SIGXFSZ, SIG_IGN);
    keep_freed_memory();
    return all ? map_all(request) : map_one(targets->front(), request);
}

}  // namespace perf_java
