#pragma once

#include <sys/types.h>

#include <chrono>
#include <cstdint>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <vector>

namespace perf_java {

/// What /proc/PID/status and /proc/PID/stat say. Any user may read those.
struct ProcessStatus {
    std::string name;
    /// The process. It differs from the id that was asked for if that is a thread's.
    pid_t pid = 0;
    /// As the process sees it.
    pid_t nspid = 0;
    pid_t parent = 0;
    /// How many pid namespaces lie between the caller and the process.
    size_t pid_depth = 0;
    uid_t uid = 0;
    gid_t gid = 0;
    /// The supplementary ones.
    std::vector<gid_t> groups;
    /// The user whose RLIMIT_NPROC its threads count towards.
    uid_t real_uid = 0;
    int threads = 0;
    /// It has no more descriptors open than this.
    uint64_t descriptor_slots = 0;
    uint64_t address_space_bytes = 0;
    uint64_t start_ticks = 0;
    /// The effective ones, a bit for each.
    uint64_t capabilities = 0;
    bool has_exited = false;
    /// By SIGSTOP or by a debugger.
    bool is_stopped = false;
    bool catches_sigquit = false;
    bool sigquit_is_pending = false;

    std::chrono::nanoseconds age() const;
};

/// A thread through which the process's memory and files can be reached. That is its first, unless that one
/// has ended before the others, as in some launchers.
pid_t living_thread(pid_t pid);

/// "/proc/PID/NAME", or the same of the `living_thread` for what an ended first thread no longer shows.
std::string proc_path(pid_t pid, std::string_view name);

std::optional<ProcessStatus> read_process_status(pid_t pid);

/// What all the threads that it has had have used. Nothing once it is gone.
std::optional<std::chrono::nanoseconds> read_cpu_time(pid_t pid);
/// The size of the code of its libraries. Unlike the function above, this is as quick for any number of
/// threads.
uint64_t read_library_bytes(pid_t pid);

/// Without a first thread that has ended.
std::set<pid_t> thread_ids_of(pid_t pid);
/// A file of /proc/PID/task/TID. Nothing if the thread has ended, or may not be read.
std::optional<std::string> read_thread_file(pid_t pid, pid_t tid, std::string_view name);

/// The id by which a thread of that process knows itself, or nothing if it has ended.
std::optional<pid_t> innermost_id(pid_t pid, pid_t tid);

/// The strings of /proc/PID/cmdline or /proc/PID/environ. None if the file is closed to the caller.
std::vector<std::string> read_proc_strings(pid_t pid, std::string_view name);

/// Whether a JVM would give the kernel, which keeps 15 bytes, this name for a thread called `name`. It gives
/// the start or, from JDK 26 on, both ends: `Signal ..atcher` (os::set_native_thread_name).
bool is_kernel_name_of(std::string_view kernel_name, std::string_view name);

/// Whether a thread of that JVM has this name.
bool has_thread_named(pid_t pid, std::string_view name);

/// Whether both paths lead to one file. False if either is out of reach.
bool is_same_file(const std::string& left, const std::string& right);

/// 0 if the process is gone. It takes no longer for many threads than for few.
size_t thread_count(pid_t pid);

struct PageFaults {
    uint64_t minor = 0;
    uint64_t major = 0;
};

/// Of all its threads, since it began.
std::optional<PageFaults> read_page_faults(pid_t pid);

}  // namespace perf_java
