#include "heap/live/room.h"

#include <fmt/core.h>
#include <linux/magic.h>
#include <sys/vfs.h>

#include <algorithm>

#include "heap/findings/suspects.h"
#include "os/headroom.h"

namespace perf_java::heap {
namespace {

constexpr uint64_t largest_reserve = uint64_t{1} << 30;

Room room_in_memory(pid_t writer) {
    const std::optional<ProcessStatus> process = read_process_status(writer);
    const Headroom headroom = process ? read_headroom(*process) : Headroom{};
    if (!headroom.sees_cgroups) {
        return {.is_in_memory = true, .memory_limit = "a limit that is out of sight"};
    }
    return {headroom.memory.left(),
            std::clamp<uint64_t>(headroom.memory.limit / 10, 64 << 20, largest_reserve), true,
            headroom.memory.source};
}

}  // namespace

std::string Room::description() const {
    return fmt::format("{}has {} to spare{}", is_in_memory ? "is in memory and " : "", bytes_text(usable()),
                       memory_limit.empty() ? "" : " under " + memory_limit);
}

Room room_in(const Fd& folder, pid_t writer) {
    struct statfs mount{};
    fstatfs(folder.get(), &mount);
    const uint64_t block = mount.f_frsize;
    Room room{mount.f_bavail * block, std::min(mount.f_blocks * block / 20, largest_reserve),
              mount.f_type == TMPFS_MAGIC || mount.f_type == RAMFS_MAGIC};
    if (!room.is_in_memory) {
        return room;
    }
    // One without a size of its own has no blocks.
    const Room memory = room_in_memory(writer);
    return mount.f_blocks == 0 || memory.usable() <= room.usable() ? memory : room;
}

}  // namespace perf_java::heap
