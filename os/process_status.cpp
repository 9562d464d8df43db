#include "os/process_status.h"

#include <fmt/core.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <ctime>

#include "os/fd.h"
#include "os/folder_entries.h"
#include "os/text.h"

namespace perf_java {
namespace {

/// The kernel's PF_EXITING. It is set before perf's events hang up, and the process is a zombie only later.
constexpr uint64_t exiting_flag = 4;

std::vector<std::string_view> status_field(std::string_view status, std::string_view name) {
    const size_t start = status.find(fmt::format("\n{}:", name));
    if (start == std::string_view::npos) {
        return {};
    }
    status.remove_prefix(start + name.size() + 2);
    return split(status.substr(0, status.find('\n')), " \t");
}

uint64_t number_at(const std::vector<std::string_view>& words, size_t index, int base = 10) {
    return index < words.size() ? parse_integer<uint64_t>(words[index], base).value_or(0) : 0;
}

std::set<pid_t> listed_threads(pid_t pid) {
    std::set<pid_t> ids;
    for (const std::string& entry : folder_entries(proc_path(pid, "task"))) {
        ids.insert(ids.end(), parse_integer<pid_t>(entry).value_or(pid));
    }
    return ids;
}

bool has_sigquit(const std::vector<std::string_view>& mask) {
    return (number_at(mask, 0, 16) >> (SIGQUIT - 1) & 1) != 0;
}

}  // namespace

std::chrono::nanoseconds ProcessStatus::age() const {
    using namespace std::chrono;
    timespec now{};
    clock_gettime(CLOCK_BOOTTIME, &now);
    return seconds{now.tv_sec} + nanoseconds{now.tv_nsec} -
           milliseconds{static_cast<int64_t>(start_ticks) * 1000 / sysconf(_SC_CLK_TCK)};
}

pid_t living_thread(pid_t pid) {
    const auto has_memory = [&](pid_t tid) {
        return !read_thread_file(pid, tid, "statm").value_or("0").starts_with('0');
    };
    // A thread that has ended shows no program. That takes one call to see, if the caller may see it.
    char letter = 0;
    if (readlink(fmt::format("/proc/{}/exe", pid).c_str(), &letter, 1) < 0 && thread_count(pid) > 1 &&
        !has_memory(pid)) {
        // Listing thousands of threads takes milliseconds.
        thread_local pid_t last_found = 0;
        if (has_memory(last_found)) {
            return last_found;
        }
        for (const pid_t tid : listed_threads(pid)) {
            if (has_memory(tid)) {
                return last_found = tid;
            }
        }
    }
    return pid;
}

std::string proc_path(pid_t pid, std::string_view name) {
    const bool outlasts_first_thread = name.empty() || name == "stat" || name.starts_with("task");
    return fmt::format("/proc/{}/{}", outlasts_first_thread ? pid : living_thread(pid), name);
}

std::optional<std::string> read_thread_file(pid_t pid, pid_t tid, std::string_view name) {
    return try_read_file(fmt::format("/proc/{}/task/{}/{}", pid, tid, name));
}

std::optional<ProcessStatus> read_process_status(pid_t pid) {
    const pid_t living = living_thread(pid);
    const std::string status = read_thread_file(pid, living, "status").value_or("");
    // For the file of the whole process, the kernel goes through all its threads.
    const std::string stat = read_thread_file(pid, pid, "stat").value_or("");
    const size_t name_start = stat.find('(') + 1;
    const size_t name_end = stat.rfind(')');
    if (status.empty() || name_end == std::string::npos) {
        return std::nullopt;
    }
    // Index 0 is field 3 of /proc/PID/stat in proc(5).
    const auto after_name = split(std::string_view{stat}.substr(name_end + 1), " ");
    const auto pids = status_field(status, "NStgid");
    const std::string living_stat =
        living == pid ? stat : read_thread_file(pid, living, "stat").value_or(stat);
    const auto state = split(std::string_view{living_stat}.substr(living_stat.rfind(')') + 1), " ");

    ProcessStatus process;
    process.name = stat.substr(name_start, name_end - name_start);
    process.pid = number_at(status_field(status, "Tgid"), 0);
    process.parent = number_at(after_name, 1);
    process.pid_depth = pids.empty() ? 0 : pids.size() - 1;
    process.nspid = pids.empty() ? pid : number_at(pids, process.pid_depth);
    process.uid = number_at(status_field(status, "Uid"), 1);
    process.gid = number_at(status_field(status, "Gid"), 1);
    for (const std::string_view group : status_field(status, "Groups")) {
        process.groups.push_back(parse_integer<gid_t>(group).value_or(process.gid));
    }
    process.real_uid = number_at(status_field(status, "Uid"), 0);
    process.descriptor_slots = number_at(status_field(status, "FDSize"), 0);
    process.address_space_bytes = number_at(status_field(status, "VmSize"), 0) << 10;
    process.threads = number_at(status_field(status, "Threads"), 0);

    process.start_ticks = number_at(after_name, 19);
    process.capabilities = number_at(status_field(status, "CapEff"), 0, 16);
    process.has_exited = contains("ZX", state.at(0)) || (number_at(state, 6) & exiting_flag) != 0;
    process.is_stopped = contains("Tt", state.at(0));
    process.catches_sigquit = has_sigquit(status_field(status, "SigCgt"));
    process.sigquit_is_pending = has_sigquit(status_field(status, "ShdPnd"));
    return process;
}

std::optional<std::chrono::nanoseconds> read_cpu_time(pid_t pid) {
    clockid_t clock = 0;
    timespec time{};
    if (clock_getcpuclockid(pid, &clock) != 0 || clock_gettime(clock, &time) != 0) {
        return std::nullopt;
    }
    return std::chrono::seconds{time.tv_sec} + std::chrono::nanoseconds{time.tv_nsec};
}

std::optional<PageFaults> read_page_faults(pid_t pid) {
    const std::optional<std::string> stat = try_read_file(proc_path(pid, "stat"));
    if (!stat) {
        return std::nullopt;
    }
    const auto after_name = split(std::string_view{*stat}.substr(stat->rfind(')') + 1), " ");
    return PageFaults{number_at(after_name, 7), number_at(after_name, 9)};
}

uint64_t read_library_bytes(pid_t pid) {
    return number_at(status_field(try_read_file(proc_path(pid, "status")).value_or(""), "VmLib"), 0) << 10;
}

std::set<pid_t> thread_ids_of(pid_t pid) {
    std::set<pid_t> ids = listed_threads(pid);
    if (living_thread(pid) != pid) {
        ids.erase(pid);
    }
    return ids;
}

std::optional<pid_t> innermost_id(pid_t pid, pid_t tid) {
    const std::optional<std::string> status = read_thread_file(pid, tid, "status");
    if (!status) {
        return std::nullopt;
    }
    const auto ids = status_field(*status, "NSpid");
    return ids.empty() ? tid : parse_integer<pid_t>(ids.back());
}

std::vector<std::string> read_proc_strings(pid_t pid, std::string_view name) {
    const std::string bytes = try_read_file(proc_path(pid, name)).value_or("");
    std::vector<std::string> strings;
    for (size_t start = 0; start < bytes.size(); start += strings.back().size() + 1) {
        strings.emplace_back(bytes.c_str() + start);
    }
    return strings;
}

bool is_kernel_name_of(std::string_view kernel_name, std::string_view name) {
    constexpr size_t longest = 15;
    return kernel_name == name.substr(0, longest) ||
           (name.size() > longest &&
            kernel_name == fmt::format("{}..{}", name.substr(0, 7), name.substr(name.size() - 6)));
}

bool has_thread_named(pid_t pid, std::string_view name) {
    return std::ranges::any_of(folder_entries(proc_path(pid, "task")), [&](const std::string& tid) {
        const std::string line = try_read_file(proc_path(pid, "task/" + tid + "/comm")).value_or("");
        return is_kernel_name_of(std::string_view{line}.substr(0, line.size() - 1), name);
    });
}

bool is_same_file(const std::string& left, const std::string& right) {
    struct stat first{};
    struct stat second{};
    return stat(left.c_str(), &first) == 0 && stat(right.c_str(), &second) == 0 &&
           first.st_dev == second.st_dev && first.st_ino == second.st_ino;
}

size_t thread_count(pid_t pid) {
    struct stat tasks{};
    return stat(proc_path(pid, "task").c_str(), &tasks) == 0 ? tasks.st_nlink - 2 : 0;
}

}  // namespace perf_java
