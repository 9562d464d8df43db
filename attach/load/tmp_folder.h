#pragma once

#include <functional>
#include <optional>
#include <set>
#include <string>
#include <string_view>

#include "attach/find/jvm.h"
#include "os/error.h"
#include "os/regular_file.h"

namespace perf_java {

/// A /tmp that others control: a JVM's, or the host's. No link in it is followed, and no FIFO or device
/// opened.
///
/// Any user can make a mount namespace whose /tmp is some folder of root's, such as one under /etc. So
/// nothing is changed in a JVM's /tmp unless that JVM's user may write there.
class TmpFolder {
public:
    /// The JVM's own. It stays usable after the JVM and its container are gone. Throws if it is out of reach.
    explicit TmpFolder(const Jvm& jvm);
    /// The caller's, or another folder of theirs that is to be treated with the same care.
    explicit TmpFolder(std::string path = "/tmp");

    int fd() const { return folder_.get(); }
    /// For messages, such as "/proc/42/root/tmp/NAME".
    std::string path_of(const std::string& name) const { return path_ + "/" + name; }
    bool is_same_as(const TmpFolder& other) const;
    /// Whether the JVM's user may write there.
    bool is_open_to_jvm() const { return is_open_to_jvm_; }

    /// Opens `name` for reading if it is a regular file with one link that belongs to `owner` or to root.
    /// The owner decides its size, so bound what you read.
    std::optional<Fd> open_regular(const std::string& name, uid_t owner) const;
    /// An O_PATH descriptor of `name` itself, not of a link's target. It opens no FIFO or device.
    Fd handle_of(const std::string& name) const;
    /// Describes `name` itself, not a link's target.
    std::optional<struct stat> status_of(const std::string& name) const;
    /// False, with errno set, if something is still there.
    bool remove(const std::string& name) const;

    /// False, with errno set, on failure.
    bool rename(const std::string& from, const std::string& to) const;

    struct WriteOptions {
        bool keeps_existing = false;
        /// Lets the JVM replace the file later.
        bool is_for_jvm_user = false;
        /// Who may read it beside its owner. Nothing means everyone.
        std::optional<std::set<uid_t>> readers;
    };
    /// Makes a file, whole or not at all. It is the caller's where the folder allows
    /// that, and else the JVM's user's. Throws, and leaves what was there.
    void write(const std::string& name, std::string_view bytes, const WriteOptions& options) const;

    /// What errno means for a user who wanted to write `name`.
    Error write_failure(const std::string& name) const;

    bool is_full() const;
    /// Whether it is mounted with a flag of statvfs, such as ST_RDONLY.
    bool has_mount_flag(unsigned long flag) const;

private:
    /// What a file is while it is being written.
    enum class Draft : uint8_t { unnamed, named };

    /// False, with errno set, if the folder does not take such a draft. Throws on other failures.
    bool try_write(const std::string& name, std::string_view bytes, const WriteOptions& options,
                   Draft draft) const;
    /// Runs a system call that changes the folder, and again as the JVM's user if it is refused to the
    /// caller.
    bool change_folder(const std::function<bool()>& call) const;

    std::optional<Jvm> jvm_;
    std::string path_;
    Fd folder_;
    bool is_open_to_jvm_ = true;
};

/// Opens a regular file for reading, by a path as the JVM sees it. Links cannot lead out of the JVM's root.
std::optional<Fd> open_in_jvm_root(const Jvm& jvm, const std::string& path);

/// The same for an O_PATH descriptor of anything. It is closed on failure.
Fd handle_in_jvm_root(const Jvm& jvm, const std::string& path);

/// A path of /proc/PID/maps as the JVM sees it. They differ in a chroot.
std::string path_in_jvm_root(const Jvm& jvm, const std::string& mapped_path);

std::chrono::nanoseconds time_since(const timespec& file_time);

/// Eight random hex digits, for a file name that nobody can have taken beforehand.
std::string random_name();

}  // namespace perf_java
