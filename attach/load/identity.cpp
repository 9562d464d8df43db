#include "attach/load/identity.h"

#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>
#include <exception>
#include <thread>

namespace perf_java {

void as_jvm_user(const Jvm& jvm, const std::function<void()>& work) {
    if (jvm.uid == geteuid() && jvm.gid == getegid()) {
        work();
        return;
    }
    std::exception_ptr failure;
    int error_number = 0;
    std::thread{[&] {
        // libc's functions of these names would change every thread. The real and saved ids stay, so the
        // JVM's user can neither signal nor trace us.
        syscall(SYS_setgroups, 0, nullptr);
        syscall(SYS_setresgid, -1, jvm.gid, -1);
        syscall(SYS_setresuid, -1, jvm.uid, -1);
        try {
            work();
        } catch (...) {
            failure = std::current_exception();
        }
        error_number = errno;
    }}.join();
    if (failure) {
        std::rethrow_exception(failure);
    }
    errno = error_number;
}

}  // namespace perf_java
