#include "attach/load/trigger.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>

#include "attach/load/identity.h"
#include "os/process_status.h"

namespace perf_java {
namespace {

std::string trigger_name(const Jvm& jvm) {
    return fmt::format(".attach_pid{}", jvm.nspid);
}

/// A file of this name in the working folder hides the one in /tmp.
std::optional<struct stat> trigger_in_working_folder(const Jvm& jvm) {
    struct stat status{};
    return lstat(proc_path(jvm.pid, "cwd/" + trigger_name(jvm)).c_str(), &status) == 0 ? std::optional{status}
                                                                                       : std::nullopt;
}

}  // namespace

Trigger::Trigger(const Jvm& jvm, const TmpFolder& tmp) : jvm_{jvm}, name_{trigger_name(jvm)} {
    const Fd working_folder{open(proc_path(jvm.pid, "cwd").c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC)};
    const bool is_hidden =
        trigger_in_working_folder(jvm) && unlinkat(working_folder.get(), name_.c_str(), 0) != 0;
    const bool is_in_the_way = is_hidden || !tmp.remove(name_);
    folder_ = Fd{fcntl(is_in_the_way ? working_folder.get() : tmp.fd(), F_DUPFD_CLOEXEC, 0)};
    as_jvm_user(jvm, [&] {
        file_ = Fd{openat(folder_.get(), name_.c_str(), O_CREAT | O_EXCL | O_WRONLY | O_CLOEXEC, 0600)};
    });
    if (!file_ && is_in_the_way) {
        throw Error{fmt::format("{} is in the way of attaching, and cannot be removed",
                                is_hidden ? proc_path(jvm.pid, "cwd/" + name_) : tmp.path_of(name_)),
                    "Remove it as root."};
    }
    if (!file_) {
        throw errno_error(fmt::format("Cannot make {} as the JVM's user", tmp.path_of(name_)));
    }
    // The JVM ignores another user's trigger, and would then print a thread dump.
    if (struct stat made{}; fstat(file_.get(), &made) != 0 || made.st_uid != jvm.uid) {
        unlinkat(folder_.get(), name_.c_str(), 0);
        throw Error{fmt::format("Cannot act as user {}, who runs JVM {}", user_name(jvm.uid), jvm.pid),
                    "Run as that user, or add CAP_SETUID and CAP_SETGID."};
    }
}

Trigger::~Trigger() {
    if (!is_awaited_ || !is_running(jvm_)) {
        as_jvm_user(jvm_, [&] { unlinkat(folder_.get(), name_.c_str(), 0); });
    }
}

void Trigger::note_signal() {
    is_awaited_ = true;
    // The mark is a size of 1, which needs no room on a full disk.
    std::ignore = ftruncate(file_.get(), 1);
}

TriggerState trigger_state(const Jvm& jvm, const TmpFolder& tmp) {
    std::optional<struct stat> file = trigger_in_working_folder(jvm);
    if (!file) {
        file = tmp.status_of(trigger_name(jvm));
    }
    if (!file || !S_ISREG(file->st_mode) || file->st_uid != jvm.uid) {
        return TriggerState::absent;
    }
    const auto longest = std::min<std::chrono::nanoseconds>(
        std::chrono::minutes{1}, read_process_status(jvm.pid).value_or(ProcessStatus{}).age());
    return file->st_size == 1 && time_since(file->st_mtim) < longest ? TriggerState::signalled
                                                                     : TriggerState::present;
}

}  // namespace perf_java
