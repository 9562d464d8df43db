#include "record/hprof/heap_folder.h"

#include <fmt/core.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "heap/findings/suspects.h"
#include "heap/live/room.h"
#include "os/error.h"
#include "os/folder_entries.h"
#include "os/text.h"
#include "protocol/hprof_heap.h"

namespace perf_java::hprof {
namespace {

constexpr std::string_view heap_folder_prefix = ".hprof-heap-";

Fd open_heap_folder(const std::string& path) {
    return Fd{open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)};
}

/// The dump, and the parts that a newer JVM writes first. Gives whether there was any.
bool remove_heap_files(const Fd& folder, const std::string& path) {
    bool has_removed = false;
    for (const std::string& name : folder_entries(path)) {
        has_removed |= name.starts_with(heap_file_name) && unlinkat(folder.get(), name.c_str(), 0) == 0;
    }
    return has_removed;
}

/// An empty folder stays, since its maker may be about to lock it.
void remove_abandoned_heap_folders(const std::string& parent) {
    for (const std::string& name : folder_entries(parent)) {
        const std::string path = fmt::format("{}/{}", parent, name);
        const Fd folder = name.starts_with(heap_folder_prefix) ? open_heap_folder(path) : Fd{};
        struct stat status{};
        if (folder && fstat(folder.get(), &status) == 0 && status.st_uid == geteuid() &&
            flock(folder.get(), LOCK_EX | LOCK_NB) == 0 && remove_heap_files(folder, path)) {
            rmdir(path.c_str());
        }
    }
}

}  // namespace

HeapFolder::HeapFolder(const std::vector<std::string>& parents, pid_t jvm, const DumpEstimate& size) {
    std::vector<std::string> obstacles;
    for (const bool in_memory : {false, true}) {
        for (const std::string& parent : parents) {
            const Fd handle{open(parent.c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)};
            if (!handle || heap::room_in(handle, jvm).is_in_memory != in_memory) {
                continue;
            }
            remove_abandoned_heap_folders(parent);
            std::string path =
                fmt::format("{}/{}XXXXXX", std::filesystem::absolute(parent).string(), heap_folder_prefix);
            const uint64_t needed = in_memory ? size.most_bytes : size.likely_bytes;
            if (const heap::Room room = heap::room_in(handle, jvm); room.usable() < needed) {
                obstacles.push_back(
                    fmt::format("{} {}, and not {}", parent, room.description(), heap::bytes_text(needed)));
            } else if (mkdtemp(path.data()) == nullptr) {
                obstacles.push_back(fmt::format("{}: {}", parent, std::strerror(errno)));
            } else {
                path_ = std::move(path);
                folder_ = open_heap_folder(path_);
                flock(folder_.get(), LOCK_SH);
                return;
            }
        }
    }
    throw Error{"no folder can take the JVM's own dump: " + join(obstacles, "; "),
                "Set TMPDIR to one that can."};
}

HeapFolder::~HeapFolder() {
    remove_heap_files(folder_, path_);
    rmdir(path_.c_str());
}

Fd HeapFolder::open_dump() const {
    Fd file{openat(folder_.get(), heap_file_name, O_RDONLY | O_NOFOLLOW | O_CLOEXEC)};
    if (!file) {
        throw errno_error("cannot open the JVM's own dump in " + path_);
    }
    return file;
}

}  // namespace perf_java::hprof
