#include "attach/load/identity.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <future>

namespace perf_java {

void as_jvm_user(const Jvm& jvm, const std::function<void()>& work) {
    if (jvm.uid == geteuid() && jvm.gid == getegid()) {
        work();
        return;
    }
    const auto work_as_user = [&] {
        // libc's functions of these names would change every thread. The real and saved ids stay, so the
        // JVM's user can neither signal nor trace us.
        syscall(SYS_setgroups, 0, nullptr);
        syscall(SYS_setresgid, -1, jvm.gid, -1);
        syscall(SYS_setresuid, -1, jvm.uid, -1);
        work();
        return errno;
    };
    const int error_number = std::async(std::launch::async, work_as_user).get();
    errno = error_number;
}

}  // namespace perf_java
