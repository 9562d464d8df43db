#include "attach/load/signal_obstacle.h"

#include <fmt/core.h>
#include <sys/statvfs.h>

#include "attach/find/jvm_release.h"
#include "attach/load/leftovers.h"
#include "hotspot/vm.h"
#include "os/process_status.h"

namespace perf_java {
namespace {

/// Whether HotSpot makes a new socket when its own has been deleted (AttachListener::check_socket_file, which
/// came with JDK-8225690).
bool remakes_its_socket(const Jvm& jvm) {
    const auto [version, update] = parse_jvm_release(jvm.release);
    return version >= 14 || (version == 11 && update >= 5) || (version == 8 && update >= 262);
}

/// A program that embeds the JVM passes flags where no command line shows them. HotSpot's memory has them.
JvmFlags flags_in_force(const Jvm& jvm) {
    JvmFlags flags = jvm.flags;
    failure_of([&] {
        const hotspot::ProcessMemory memory{jvm.pid};
        const hotspot::Vm vm = hotspot::Vm::open(memory);
        flags.reduces_signals |= vm.flag(memory, "ReduceSignalUsage") == true;
        flags.attach_is_disabled |= vm.flag(memory, "DisableAttachMechanism") == true;
    });
    return flags;
}

std::optional<Error> socket_obstacle(const Jvm& jvm, const TmpFolder& tmp) {
    const std::string name = listener_socket_name(jvm);
    if (!tmp.is_open_to_jvm()) {
        return Error{fmt::format("JVM {} {} /tmp, so it cannot make its attach socket", jvm.pid,
                                 tmp.has_mount_flag(ST_RDONLY) ? "has a read-only" : "may not write to its"),
                     "Give it a /tmp that it may write."};
    }
    // Containers that share a /tmp can have JVMs of one pid.
    if (tmp.status_of(name) && is_live_socket(tmp, name)) {
        return Error{
            fmt::format("Another process has {}, the attach socket of JVM {}", tmp.path_of(name), jvm.pid),
            "Remove that socket."};
    }
    if (!remakes_its_socket(jvm) && has_thread_named(jvm.pid, "Attach Listener")) {
        return Error{
            fmt::format("{} was deleted, and JDK {} never makes a new one", tmp.path_of(name), jvm.release),
            "Restart the JVM, and keep the cleaner of /tmp from that file."};
    }
    return std::nullopt;
}

}  // namespace

std::string listener_socket_name(const Jvm& jvm) {
    return fmt::format(".java_pid{}", jvm.nspid);
}

Error attach_is_disabled(const Jvm& jvm) {
    return Error{fmt::format("JVM {} runs with -XX:+DisableAttachMechanism", jvm.pid),
                 "Start it without that flag."};
}

std::optional<Error> signal_obstacle(const Jvm& jvm, const TmpFolder& tmp) {
    if (!has_started(jvm)) {
        return Error{fmt::format("JVM {} has not finished starting", jvm.pid), "Try again in a moment."};
    }
    const JvmFlags flags = flags_in_force(jvm);
    if (flags.attach_is_disabled) {
        return attach_is_disabled(jvm);
    }
    if (std::optional<Error> obstacle = socket_obstacle(jvm, tmp)) {
        return obstacle;
    }
    if (flags.reduces_signals) {
        return Error{
            fmt::format("JVM {} runs with -Xrs and its attach socket is gone, so a signal would kill it",
                        jvm.pid),
            "Restart the JVM, and keep the cleaner of /tmp from its socket."};
    }
    // Without HotSpot's thread for signals, the handler is that of a program which embeds the JVM.
    const bool lacks_dispatcher =
        !has_thread_named(jvm.pid, "Signal Dispatcher") && has_thread_named(jvm.pid, "Service Thread");
    if (lacks_dispatcher || !read_process_status(jvm.pid).value_or(ProcessStatus{}).catches_sigquit) {
        return Error{fmt::format("JVM {} does not handle SIGQUIT, so attaching would kill it", jvm.pid),
                     "Start it with -XX:+StartAttachListener."};
    }
    return std::nullopt;
}

}  // namespace perf_java
