#include "attach/load/identity.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <future>
#include <span>

namespace perf_java {
namespace {

void as_user_in_groups(const Jvm& jvm, std::span<const gid_t> groups, const std::function<void()>& work) {
    if (jvm.uid == geteuid() && jvm.gid == getegid()) {
        work();
        return;
    }
    const auto work_as_user = [&] {
        // libc's functions of these names would change every thread. The real and saved ids stay, so the
        // JVM's user can neither signal nor trace us.
        syscall(SYS_setgroups, groups.size(), groups.data());
        syscall(SYS_setresgid, -1, jvm.gid, -1);
        syscall(SYS_setresuid, -1, jvm.uid, -1);
        work();
        return errno;
    };
    const int error_number = std::async(std::launch::async, work_as_user).get();
    errno = error_number;
}

}  // namespace

void as_jvm_user(const Jvm& jvm, const std::function<void()>& work) {
    as_user_in_groups(jvm, {}, work);
}

void as_jvm_user_in_its_groups(const Jvm& jvm, const std::function<void()>& work) {
    as_user_in_groups(jvm, jvm.groups, work);
}

bool may_write_in(const Fd& folder) {
    const bool is_granted = syscall(SYS_faccessat2, folder.get(), ".", W_OK | X_OK, AT_EACCESS) == 0;
    if (is_granted || (errno != ENOSYS && errno != EPERM)) {
        return is_granted;
    }
    // That call needs Linux 5.8 and a seccomp profile that knows it. Without it glibc would answer for the
    // real ids, which are root's. The kernel checks the rights before it asks the file system for an unnamed
    // file (vfs_tmpfile in fs/namei.c).
    return Fd{openat(folder.get(), ".", O_TMPFILE | O_WRONLY | O_CLOEXEC, 0600)} || errno == EOPNOTSUPP ||
           errno == ENOSPC || errno == EDQUOT;
}

}  // namespace perf_java
