#include "os/headroom.h"

#include <sys/stat.h>

#include "os/fd.h"
#include "os/folder_entries.h"
#include "os/text.h"

namespace perf_java {
namespace {

Cgroups cgroups_of(pid_t pid) {
    const std::string membership = try_read_file(proc_path(pid, "cgroup")).value_or("");
    Cgroups from_here{membership, try_read_file("/proc/self/mountinfo").value_or(""), ""};
    // A sidecar has only its own cgroup mounted.
    return from_here.are_visible()
               ? from_here
               : Cgroups{membership, try_read_file(proc_path(pid, "mountinfo")).value_or(""),
                         proc_path(pid, "root")};
}

/// The limit counts all threads of the process's user. Root is exempt.
Supply threads_of_user(const ProcessStatus& process, std::optional<uint64_t> limit) {
    // /proc/loadavg has the count of all users' threads after its slash. Adding up one user's is slow.
    const std::string load = try_read_file("/proc/loadavg").value_or("");
    const auto words = split(load, " /");
    const uint64_t all_threads = words.size() > 4 ? parse_integer<uint64_t>(words[4]).value_or(0) : 0;
    constexpr uint64_t plenty = 1000;
    if (!limit || process.real_uid == 0 || (all_threads != 0 && all_threads + plenty < *limit)) {
        return {};
    }
    Supply supply{0, *limit, "RLIMIT_NPROC"};
    for (const std::string& name : folder_entries("/proc")) {
        const std::optional<pid_t> pid = parse_integer<pid_t>(name);
        if (const auto other = pid ? read_process_status(*pid) : std::nullopt;
            other && other->real_uid == process.real_uid) {
            supply.used += other->threads;
        }
    }
    return supply;
}

uint64_t open_descriptors(const ProcessStatus& process) {
    // From Linux 6.2 on the folder's size is their number, even for a caller who may not list it.
    const std::string folder = proc_path(process.pid, "fd");
    if (struct stat status{}; stat(folder.c_str(), &status) == 0 && status.st_size > 0) {
        return status.st_size;
    }
    const size_t listed = folder_entries(folder).size();
    return listed > 0 ? listed : process.descriptor_slots;
}

Supply memory_of_host() {
    const std::string text = try_read_file("/proc/meminfo").value_or("");
    const auto total_kib = number_after(text, "MemTotal:");
    const auto available_kib = number_after(text, "MemAvailable:");
    return total_kib && available_kib
               ? Supply{(*total_kib - *available_kib) << 10, *total_kib << 10, "the host's memory"}
               : Supply{};
}

/// The first number on each line is the limit in force.
std::string limits_of(pid_t pid) {
    return try_read_file(proc_path(pid, "limits")).value_or("");
}

Supply memory_under(const Cgroups& cgroups, const std::string& limits, const ProcessStatus& process) {
    const Supply memory = scarcer(cgroups.memory(), memory_of_host());
    const auto addresses = number_after(limits, "Max address space");
    return addresses ? scarcer(memory, {process.address_space_bytes, *addresses, "RLIMIT_AS"}) : memory;
}

}  // namespace

Supply read_memory_headroom(const ProcessStatus& process) {
    return memory_under(cgroups_of(process.pid), limits_of(process.pid), process);
}

Headroom read_headroom(const ProcessStatus& process) {
    const Cgroups cgroups = cgroups_of(process.pid);
    const std::string limits = limits_of(process.pid);
    Headroom room{.threads = scarcer(cgroups.threads(),
                                     threads_of_user(process, number_after(limits, "Max processes"))),
                  .memory = memory_under(cgroups, limits, process),
                  .sees_cgroups = cgroups.are_visible()};
    if (const auto limit = number_after(limits, "Max open files")) {
        room.descriptors = {open_descriptors(process), *limit, "RLIMIT_NOFILE"};
    }
    return room;
}

}  // namespace perf_java
