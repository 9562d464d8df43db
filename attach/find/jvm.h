#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "attach/find/jvm_counters.h"
#include "attach/find/jvm_flags.h"
#include "os/mappings.h"
#include "os/process_status.h"

/// Finds and describes JVMs. Nothing here sends a signal or loads anything.
namespace perf_java {

constexpr std::chrono::seconds default_attach_timeout{10};

struct Jvm {
    /// As the caller sees it.
    pid_t pid = 0;
    /// As the JVM sees it. Its files in /tmp are named after this one.
    pid_t nspid = 0;
    /// Effective ids, as the caller sees them.
    uid_t uid = 0;
    gid_t gid = 0;
    std::vector<gid_t> groups;
    /// Clock ticks from boot to its start, as in /proc/PID/stat. With `pid`, it names one process for good.
    uint64_t start_ticks = 0;
    /// "/proc/PID/root". Empty if the kernel keeps that from the caller.
    std::string root;
    /// The path of libjvm.so in /proc/PID/maps. Empty if the kernel keeps that from the caller.
    std::string libjvm;
    /// Its mappings, or none in that case.
    std::vector<Mapping> libjvm_parts;
    /// 8, 11, 17 and so on, or 0 if it is not known.
    int version = 0;
    /// Such as "17.0.15" or "1.8.0_472", or empty.
    std::string release;
    /// The main class, module or jar as it was given, or else the launcher's name.
    std::string main_class;
    /// A container's short id, or what sets the JVM apart, such as "own pids". Empty if nothing does.
    std::string container;
    JvmFlags flags;
    /// How many methods it has compiled so far, if its counters can be read.
    std::optional<uint64_t> compilations;
    /// Whether its counters showed that it had finished starting, so that this description is final.
    bool was_described_after_start = false;
    /// Whether any version of our agent is mapped.
    bool agent_is_loaded = false;
    /// The file of HotSpot's counters, as the JVM sees it, or empty.
    std::string counters_path;
    /// "OpenJ9" or "32-bit" for a JVM that we cannot serve. Only `all_jvms` gives those.
    std::string unsupported_kind;
};

/// The JVM that `text` names: a pid, a thread id, or a main class or jar that matches one JVM.
/// Waits up to `timeout` for a JVM that is still starting. Throws for anything else, with the cause.
Jvm find_jvm(std::string_view text, std::chrono::nanoseconds timeout = default_attach_timeout);

/// Nothing unless `pid` is, at this moment, a JVM that the caller may look into. Never waits or throws.
std::optional<Jvm> describe_jvm(pid_t pid);
/// The same for a living process whose status has just been read.
std::optional<Jvm> describe_jvm(const ProcessStatus& process);

/// Throws for a JVM with an `unsupported_kind`.
void refuse_unsupported(const Jvm& jvm);

/// Every process that has libjvm mapped and that the caller may look into, by pid.
std::vector<Jvm> all_jvms();

/// False once the JVM has exited, even if it is a zombie or its pid is in use again.
bool is_running(const Jvm& jvm);

/// As they are now. None if the JVM shares none.
JvmCounters read_counters(const Jvm& jvm);

/// Whether the JVM has come far enough in its start to be attached to.
bool has_started(const Jvm& jvm);

/// Whether its memory can be read, and shows that it has made its code cache. That comes before
/// `has_started`.
bool has_code_cache(const Jvm& jvm);

/// The user's name in /etc/passwd, or else the number.
std::string user_name(uid_t uid);

}  // namespace perf_java
