#include "attach/load/tmp_folder.h"

#include <fmt/core.h>
#include <sys/random.h>
#include <sys/statvfs.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>

#include "attach/load/identity.h"
#include "attach/load/leftovers.h"
#include "os/file_readers.h"
#include "os/folder_entries.h"
#include "os/in_root.h"
#include "os/process_rights.h"
#include "os/process_status.h"

namespace perf_java {
namespace {

std::optional<Fd> if_open(Fd file) {
    return file ? std::optional{std::move(file)} : std::nullopt;
}

/// The JVM's root, or ours if that is closed to us and the JVM has the very same mounts. Else empty.
std::string reachable_root(const Jvm& jvm) {
    if (!jvm.root.empty()) {
        return jvm.root;
    }
    return try_read_file(proc_path(jvm.pid, "mountinfo")) == try_read_file("/proc/self/mountinfo") ? "/" : "";
}

bool jvm_may_write(const Jvm& jvm, const Fd& folder) {
    bool may_write = (status_of_fd(folder).st_mode & S_IWOTH) != 0;
    if (!may_write) {
        as_jvm_user(jvm, [&] { may_write = geteuid() == jvm.uid && may_write_in(folder); });
    }
    return may_write;
}

}  // namespace

TmpFolder::TmpFolder(const Jvm& jvm) : jvm_{jvm} {
    const std::string root = reachable_root(jvm);
    folder_ = resolve_in_root(root, "/tmp");
    if (!folder_ && !is_running(jvm)) {
        throw Error{fmt::format("JVM {} has exited", jvm.pid)};
    }
    if (root.empty()) {
        throw Error{fmt::format("JVM {} has a /tmp of its own, and the kernel keeps it from you", jvm.pid),
                    geteuid() == 0 ? "Run it with CAP_SYS_PTRACE." : run_as_root_hint()};
    }
    if (!folder_ || !S_ISDIR(status_of_fd(folder_).st_mode)) {
        throw Error{fmt::format("JVM {} has no /tmp, which attaching needs", jvm.pid), "Give it one."};
    }
    path_ = is_same_file(path_of_fd(fd()), "/tmp") ? "/tmp" : root + "/tmp";
    is_open_to_jvm_ = !has_mount_flag(ST_RDONLY) && jvm_may_write(jvm, folder_);
}

TmpFolder::TmpFolder(std::string path)
    : path_{std::move(path)}, folder_{open_file(path_, O_PATH | O_DIRECTORY)} {}

bool TmpFolder::is_same_as(const TmpFolder& other) const {
    return is_same_file(path_of_fd(fd()), path_of_fd(other.fd()));
}

Fd TmpFolder::handle_of(const std::string& name) const {
    return Fd{openat(fd(), name.c_str(), O_PATH | O_NOFOLLOW | O_CLOEXEC)};
}

std::optional<Fd> TmpFolder::open_regular(const std::string& name, uid_t owner) const {
    const Fd handle = handle_of(name);
    const struct stat status = status_of_fd(handle);
    if (status.st_nlink != 1 || (status.st_uid != owner && status.st_uid != 0)) {
        return std::nullopt;
    }
    return if_open(reopen_if_regular(handle));
}

std::optional<struct stat> TmpFolder::status_of(const std::string& name) const {
    struct stat status{};
    return fstatat(fd(), name.c_str(), &status, AT_SYMLINK_NOFOLLOW) == 0 ? std::optional{status}
                                                                          : std::nullopt;
}

bool TmpFolder::remove(const std::string& name) const {
    return change_folder([&] {
        return unlinkat(fd(), name.c_str(), 0) == 0 || errno == ENOENT ||
               (errno == EISDIR && unlinkat(fd(), name.c_str(), AT_REMOVEDIR) == 0);
    });
}

bool TmpFolder::rename(const std::string& from, const std::string& to) const {
    return change_folder([&] { return renameat(fd(), from.c_str(), fd(), to.c_str()) == 0; });
}

Error TmpFolder::write_failure(const std::string& name) const {
    const int error_number = errno;
    const std::optional<struct stat> existing = status_of(name);
    if (error_number == EPERM && existing && geteuid() != 0) {
        return Error{
            fmt::format("Cannot replace {}, which belongs to {}", path_of(name), user_name(existing->st_uid)),
            run_as_root_hint()};
    }
    errno = error_number;
    return errno_error(fmt::format("Cannot write {}", path_of(name)),
                       errno == EISDIR ? "Remove that folder." : "");
}

bool TmpFolder::is_full() const {
    struct statvfs mount{};
    return fstatvfs(fd(), &mount) == 0 && mount.f_blocks > 0 && mount.f_bfree == 0;
}

bool TmpFolder::change_folder(const std::function<bool()>& call) const {
    if (!is_open_to_jvm_) {
        errno = has_mount_flag(ST_RDONLY) ? EROFS : EACCES;
        return false;
    }
    bool succeeded = call();
    if (!succeeded && jvm_ && (errno == EOVERFLOW || errno == EACCES)) {
        as_jvm_user(*jvm_, [&] { succeeded = call(); });
    }
    return succeeded;
}

void TmpFolder::write(const std::string& name, std::string_view bytes, const WriteOptions& options) const {
    // An unnamed file leaves nothing behind after kill -9, but not every file system has them. And in a mount
    // of a user namespace that lacks the caller, Linux 6.1 makes one that nobody may then give a name.
    if (!try_write(name, bytes, options, Draft::unnamed) && !try_write(name, bytes, options, Draft::named)) {
        throw write_failure(name);
    }
}

bool TmpFolder::try_write(const std::string& name, std::string_view bytes, const WriteOptions& options,
                          Draft draft) const {
    const std::string part = scratch_name(".part");
    const bool is_unnamed = draft == Draft::unnamed;
    Fd file;
    if (!change_folder([&] {
            file = Fd{is_unnamed ? openat(fd(), ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600)
                                 : openat(fd(), part.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600)};
            return file && fchmod(file.get(), options.readers ? 0600 : 0644) == 0;
        })) {
        return false;
    }
    if (options.readers && !options.readers->empty()) {
        allow_readers(file, *options.readers);
    }
    const auto link_as = [&](const std::string& target) {
        const std::string source = is_unnamed ? path_of_fd(file.get()) : part;
        return change_folder([&] {
            return linkat(fd(), source.c_str(), fd(), target.c_str(), is_unnamed ? AT_SYMLINK_FOLLOW : 0) ==
                   0;
        });
    };
    try {
        write_all(file.get(), bytes, path_of(name));
        if (options.is_for_jvm_user && fchown(file.get(), jvm_->uid, -1) != 0) {
            throw write_failure(name);
        }
        if (is_unnamed && !link_as(options.keeps_existing ? name : part)) {
            return options.keeps_existing && errno == EEXIST;
        }
        if (options.keeps_existing ? !is_unnamed && !link_as(name) && errno != EEXIST : !rename(part, name)) {
            throw write_failure(name);
        }
    } catch (const Error&) {
        remove(part);
        throw;
    }
    remove(part);
    return true;
}

bool TmpFolder::has_mount_flag(unsigned long flag) const {
    struct statvfs mount{};
    return fstatvfs(fd(), &mount) == 0 && (mount.f_flag & flag) != 0;
}

std::optional<Fd> open_in_jvm_root(const Jvm& jvm, const std::string& path) {
    return if_open(reopen_if_regular(handle_in_jvm_root(jvm, path)));
}

Fd handle_in_jvm_root(const Jvm& jvm, const std::string& path) {
    return resolve_in_root(reachable_root(jvm), path);
}

std::string path_in_jvm_root(const Jvm& jvm, const std::string& mapped_path) {
    const std::string root = link_target(jvm.root);
    return mapped_path.starts_with(root + "/") ? mapped_path.substr(root.size()) : mapped_path;
}

std::chrono::nanoseconds time_since(const timespec& file_time) {
    using namespace std::chrono;
    return system_clock::now().time_since_epoch() - seconds{file_time.tv_sec} -
           nanoseconds{file_time.tv_nsec};
}

std::string random_name() {
    uint32_t number = 0;
    if (getrandom(&number, sizeof number, 0) < 0) {
        throw errno_error("Cannot get a random number");
    }
    return fmt::format("{:08x}", number);
}

}  // namespace perf_java
