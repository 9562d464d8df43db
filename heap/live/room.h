#pragma once

#include <sys/types.h>

#include <algorithm>
#include <cstdint>
#include <string>

#include "os/fd.h"

namespace perf_java::heap {

/// What may be written into a folder. On tmpfs a file is memory, which counts against its writer's cgroup and
/// cannot be dropped, so the kernel would kill a process there to make room.
struct Room {
    uint64_t free_bytes = 0;
    /// What is left for the programs that are running.
    uint64_t reserve = 0;
    bool is_in_memory = false;
    /// The limit on memory that binds before the file system is full, or empty.
    std::string memory_limit;

    uint64_t usable() const { return free_bytes - std::min(free_bytes, reserve); }
    /// For work under way, which was begun with the whole reserve.
    bool is_running_out() const { return free_bytes < reserve / 2; }
    /// Follows the folder's name: "has 1.20 GiB to spare".
    std::string description() const;
};

/// For files that the process `writer` writes.
Room room_in(const Fd& folder, pid_t writer);

}  // namespace perf_java::heap
