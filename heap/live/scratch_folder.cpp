// What the janitor does depends on how far the JVM has come:
//
// - If the folder is empty, removing it calls the dump off, since the JVM opens its file before it pauses.
// - While the JVM writes, the files must keep their names and sizes: it logs an error if a part is missing,
// and
//   copies a part that has shrunk for ever (DumpMerger::merge_file in services/heapDumper.cpp). So the
//   janitor punches holes into them, which frees the space and wipes the content.
// - Once the JVM has closed the request's socket, everything is removed.
#include "heap/live/scratch_folder.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/file.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>

#include "attach/load/deadline.h"
#include "attach/load/identity.h"
#include "attach/load/leftovers.h"
#include "os/folder_entries.h"
#include "os/text.h"

namespace perf_java::heap {
namespace {

constexpr const char* dump_file_name = "heap.hprof";
constexpr std::string_view scratch_folder_ending = ".dump";

/// Closed unless it is a folder that only this thread's user can enter.
Fd open_private_folder(const Fd& parent, const std::string& name) {
    Fd folder{openat(parent.get(), name.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC)};
    const struct stat status = status_of_fd(folder);
    return status.st_uid == geteuid() && (status.st_mode & 077) == 0 ? std::move(folder) : Fd{};
}

std::vector<std::string> files_in(const Fd& folder) {
    constexpr size_t most_files = 4096;
    return folder ? folder_entries(path_of_fd(folder.get()), most_files) : std::vector<std::string>{};
}

/// Closed unless it is a regular file of this thread's user that has no other name.
Fd open_own_file(const Fd& folder, const std::string& name, int access) {
    const Fd handle{openat(folder.get(), name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC)};
    const struct stat status = status_of_fd(handle);
    return S_ISREG(status.st_mode) && status.st_nlink == 1 && status.st_uid == geteuid()
               ? Fd{open(path_of_fd(handle.get()).c_str(), access | O_CLOEXEC)}
               : Fd{};
}

void remove_with_files(const Fd& parent, const std::string& name, const Fd& folder) {
    for (const std::string& file : files_in(folder)) {
        unlinkat(folder.get(), file.c_str(), 0);
    }
    unlinkat(parent.get(), name.c_str(), AT_REMOVEDIR);
}

void punch_out_files(const Fd& folder) {
    for (const std::string& name : files_in(folder)) {
        const Fd file = open_own_file(folder, name, O_WRONLY);
        fallocate(file.get(), FALLOC_FL_PUNCH_HOLE | FALLOC_FL_KEEP_SIZE, 0, status_of_fd(file).st_size);
    }
}

void close_all_but(std::initializer_list<int> kept) {
    for (const std::string& name : folder_entries("/proc/self/fd")) {
        if (const int fd = parse_integer<int>(name).value_or(-1); std::ranges::count(kept, fd) == 0) {
            close(fd);
        }
    }
}

}  // namespace

ScratchFolder::ScratchFolder(const Jvm& jvm, DumpFolder parent, int request_socket)
    : jvm_{jvm}, parent_{std::move(parent)}, name_{scratch_name(scratch_folder_ending)} {
    Pipe lifeline = make_pipe();
    janitor_ = fork();
    if (janitor_ < 0) {
        throw errno_error("Cannot start the process that removes the dump");
    }
    if (janitor_ == 0) {
        run_janitor(lifeline.read_end.get(), request_socket);
    }
    // Here too, so that a signal to our job misses it even before it has run.
    setpgid(janitor_, janitor_);
    lifeline_ = std::move(lifeline.write_end);
    as_jvm_user_in_its_groups(jvm_, [&] {
        remove_abandoned_folders();
        if (mkdirat(parent_.handle.get(), name_.c_str(), 0700) != 0) {
            throw errno_error(fmt::format("Cannot make a folder in {}", parent_.path),
                              "Give --dump-dir another.");
        }
        folder_ = open_private_folder(parent_.handle, name_);
        if (!folder_) {
            throw Error{fmt::format("A dump in {} would not be private", parent_.path),
                        "Give --dump-dir a folder whose file system keeps owners and modes."};
        }
        flock(folder_.get(), LOCK_SH | LOCK_NB);
    });
}

ScratchFolder::~ScratchFolder() {
    lifeline_.close();
    // Unless the JVM is still writing, the janitor is done at once.
    const Deadline patience{std::chrono::milliseconds{500}};
    while (waitpid(janitor_, nullptr, WNOHANG) == 0 && patience.pause()) {
    }
}

void ScratchFolder::run_janitor(int owner_is_alive, int request_socket) const {
    setpgid(0, 0);
    for (const int number : {SIGINT, SIGTERM, SIGHUP, SIGQUIT}) {
        std::signal(number, SIG_IGN);
    }
    close_all_but({owner_is_alive, request_socket, parent_.handle.get()});
    for (pollfd owner{owner_is_alive, POLLIN, 0}; poll(&owner, 1, -1) < 0 && errno == EINTR;) {
    }
    _exit(report_errors([&] {
        as_jvm_user_in_its_groups(jvm_, [&] {
            if (unlinkat(parent_.handle.get(), name_.c_str(), AT_REMOVEDIR) == 0) {
                return;
            }
            const Fd folder = open_private_folder(parent_.handle, name_);
            flock(folder.get(), LOCK_SH | LOCK_NB);
            constexpr int milliseconds_between_punches = 50;
            pollfd request{request_socket, POLLRDHUP, 0};
            for (int wait = 0; folder && poll(&request, 1, wait) <= 0; wait = milliseconds_between_punches) {
                punch_out_files(folder);
            }
            remove_with_files(parent_.handle, name_, folder);
        });
        return 0;
    }));
}

/// Those whose janitor was killed too, as when its whole container was.
void ScratchFolder::remove_abandoned_folders() const {
    for (const std::string& name : files_in(parent_.handle)) {
        if (is_scratch_name(name) && name.ends_with(scratch_folder_ending)) {
            const Fd folder = open_private_folder(parent_.handle, name);
            if (folder && time_since(status_of_fd(folder).st_mtim) > std::chrono::minutes{2} &&
                flock(folder.get(), LOCK_EX | LOCK_NB) == 0) {
                remove_with_files(parent_.handle, name, folder);
            }
        }
    }
}

std::string ScratchFolder::dump_path() const {
    return fmt::format("{}/{}/{}", parent_.path, name_, dump_file_name);
}

uint64_t ScratchFolder::bytes_written() const {
    uint64_t bytes = 0;
    as_jvm_user(jvm_, [&] {
        for (const std::string& name : files_in(folder_)) {
            struct stat status{};
            fstatat(folder_.get(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW);
            bytes += status.st_size;
        }
    });
    return bytes;
}

Fd ScratchFolder::open_dump() const {
    Fd dump;
    as_jvm_user(jvm_, [&] { dump = open_own_file(folder_, dump_file_name, O_RDONLY); });
    if (!dump) {
        throw Error{
            fmt::format("JVM {} wrote {}, but that is gone or has been replaced", jvm_.pid, dump_path()),
            "Give --dump-dir a folder that no other program cleans."};
    }
    return dump;
}

std::optional<std::string> ScratchFolder::leave_dump() const {
    const std::string name = fmt::format("perf-java-{}-{}.hprof", jvm_.pid, random_name());
    bool is_moved = false;
    as_jvm_user_in_its_groups(jvm_, [&] {
        is_moved = renameat(folder_.get(), dump_file_name, parent_.handle.get(), name.c_str()) == 0;
    });
    return is_moved ? std::optional{path_from_outside(jvm_, parent_) + "/" + name} : std::nullopt;
}

void ScratchFolder::remove() const {
    as_jvm_user_in_its_groups(jvm_, [&] { remove_with_files(parent_.handle, name_, folder_); });
}

}  // namespace perf_java::heap
