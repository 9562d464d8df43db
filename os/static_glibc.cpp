// Stands in for some functions of the glibc that is linked into our programs. cmake/static_program.cmake has
// the linker send their callers here.
#include <sys/syscall.h>
#include <unistd.h>

#include <cerrno>

extern "C" {

/// A static glibc still loads the host's modules for nsswitch.conf and iconv, and libdw loads a debuginfod
/// client. Those are made for another libc, and would crash us. So nothing loads, and each caller goes on as
/// if the module were not installed. Host names resolve all the same: `files` and `dns` are built in.
void* __wrap_dlopen(const char* /*path*/, int /*flags*/) {
    return nullptr;
}

void* __wrap___libc_dlopen_mode(const char* /*path*/, int /*flags*/) {
    return nullptr;
}

/// The seccomp profile of Docker before 20.10.10 answers EPERM to clone3, and then no thread could start.
/// ENOSYS makes glibc use clone, which does all that it needs (__clone_internal in clone-internal.c).
int __wrap___clone3(void* /*arguments*/, unsigned long /*size*/, int (* /*body*/)(void*), void* /*data*/) {
    errno = ENOSYS;
    return -1;
}

/// Such a profile refuses faccessat2 too, and libbpf would conclude that the kernel has no BTF. It is the
/// only caller, and our real and effective ids are the same when it asks.
int __wrap_faccessat(int folder, const char* path, int mode, int /*flags*/) {
    return static_cast<int>(syscall(SYS_faccessat, folder, path, mode));
}
}
