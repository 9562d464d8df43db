// A JVM opens an agent only by a path. If its /tmp is full or mounted noexec, a file in memory can stand in,
// as /proc/PID/fd/N of a process that the JVM may look into. Two forks make that process:
//
//   we          prepare a HolderPlan, and keep one end of a socket pair
//   supervisor  takes the JVM's ids, namespaces and root, and drops every capability
//   holder      is born among the JVM's pids, makes the file, and runs our program under a seccomp filter
//
// The holder writes its pid to the socket and waits. When our end closes, the supervisor kills it.
#include "attach/load/library_holder.h"

#include <fmt/core.h>
#include <grp.h>
#include <linux/audit.h>
#include <linux/capability.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <linux/securebits.h>
#include <poll.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <charconv>
#include <csignal>
#include <vector>

#include "os/error.h"
#include "os/process_status.h"

namespace perf_java {
namespace {

/// Unusual, so that the path leads nowhere once another process has the holder's pid.
constexpr int held_fd = 917;

/// All that the forked processes need, since the child of a program with threads may not allocate.
struct HolderPlan {
    uid_t uid;
    gid_t gid;
    /// Each is invalid where the JVM shares ours.
    Fd user_namespace, pid_namespace, root;
    Fd program;
    Fd socket;
    std::string_view library;
    /// "NAME@", and zeros that the holder overwrites with its pid.
    std::string memory_name;
    std::vector<sock_filter> filter;
};

Fd open_unless_shared(const Jvm& jvm, const std::string& name) {
    const std::string path = proc_path(jvm.pid, name);
    // One folder can be the root of two mount namespaces, with other mounts below it.
    const bool is_shared =
        is_same_file(path, "/proc/self/" + name) && (name != "root" || !open_unless_shared(jvm, "ns/mnt"));
    return is_shared ? Fd{} : open_file(path);
}

/// Invalid on failure. Linux 6.3 and later may need to be told that the file is to be run.
Fd sealed_memory_file(const char* name, std::string_view bytes) {
    constexpr unsigned mfd_exec = 0x10;
    Fd file{memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING | mfd_exec)};
    if (!file) {
        file = Fd{memfd_create(name, MFD_CLOEXEC | MFD_ALLOW_SEALING)};
    }
    if (write(file.get(), bytes.data(), bytes.size()) != std::ssize(bytes) ||
        fcntl(file.get(), F_ADD_SEALS, F_SEAL_SEAL | F_SEAL_SHRINK | F_SEAL_GROW | F_SEAL_WRITE) != 0) {
        file.close();
    }
    return file;
}

/// Allows what a static program needs to start, and to wait on a descriptor.
std::vector<sock_filter> holder_filter() {
    // A 32-bit call of the same number is another call.
    std::vector<sock_filter> filter{BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, arch)),
                                    BPF_JUMP(BPF_JMP | BPF_JSET | BPF_K, __AUDIT_ARCH_64BIT, 1, 0),
                                    BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS),
                                    BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr))};
    for (const uint32_t call : {
#ifdef SYS_arch_prctl
             SYS_arch_prctl,
#endif
             SYS_execveat, SYS_brk, SYS_mmap, SYS_mprotect, SYS_uname, SYS_futex, SYS_getpid, SYS_read,
             SYS_write, SYS_exit_group}) {
        filter.push_back(BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, 0, 1));
        filter.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW));
    }
    filter.push_back(BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | ENOSYS));
    return filter;
}

void close_other_descriptors(int first_kept, int second_kept) {
    rlimit open_files{};
    getrlimit(RLIMIT_NOFILE, &open_files);
    for (int fd = 0; fd < static_cast<int>(std::min<rlim_t>(open_files.rlim_cur, 1 << 20)); ++fd) {
        if (fd != first_kept && fd != second_kept) {
            close(fd);
        }
    }
}

/// The namespace of pids may belong to the JVM's namespace of users or to an outer one, hence the two tries.
bool join_the_jvm(const HolderPlan& plan) {
    const auto joins = [](const Fd& space) { return !space || setns(space.get(), 0) == 0; };
    prctl(PR_SET_SECUREBITS, SECBIT_NO_SETUID_FIXUP);
    setgroups(0, nullptr);
    const bool has_pids = joins(plan.pid_namespace);
    __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
    std::array<__user_cap_data_struct, 2> none{};
    return setresgid(plan.gid, plan.gid, plan.gid) == 0 && setresuid(plan.uid, plan.uid, plan.uid) == 0 &&
           joins(plan.user_namespace) && (has_pids || joins(plan.pid_namespace)) &&
           (plan.root ? fchdir(plan.root.get()) == 0 && chroot(".") == 0 : chdir("/") == 0) &&
           prctl(PR_SET_DUMPABLE, 0) == 0 && syscall(SYS_capset, &header, none.data()) == 0 &&
           prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0;
}

/// Returns only on failure. The exec lets the JVM's user look into the process, which must not happen while
/// it has a copy of our memory.
void become_the_holder(HolderPlan& plan) {
    char* const name = plan.memory_name.data();
    std::to_chars(name + plan.memory_name.find('\0'), name + plan.memory_name.size(), getpid());
    const Fd library = sealed_memory_file(name, plan.library);
    const sock_fprog filter{static_cast<unsigned short>(plan.filter.size()), plan.filter.data()};
    std::array<const char*, 2> arguments{holder_program_name, nullptr};
    if (library && dup2(library.get(), held_fd) >= 0 && dup2(plan.socket.get(), STDIN_FILENO) >= 0 &&
        setsid() >= 0 && prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0) {
        syscall(SYS_execveat, plan.program.get(), "", arguments.data(), &arguments[1], AT_EMPTY_PATH);
    }
}

/// Only a child enters the new pid namespace, so this process stays outside and waits for it. After a failure
/// it writes -errno to the socket in place of a pid.
[[noreturn]] void supervise_holder(HolderPlan& plan) {
    if (prctl(PR_SET_DUMPABLE, 0) == 0 && join_the_jvm(plan)) {
        close_other_descriptors(plan.program.get(), plan.socket.get());
        const pid_t holder = fork();
        if (holder > 0) {
            // A traced holder cannot be trusted to end by itself.
            pollfd hang_up{plan.socket.get(), POLLRDHUP, 0};
            TEMP_FAILURE_RETRY(poll(&hang_up, 1, -1));
            kill(holder, SIGKILL);
            waitpid(holder, nullptr, 0);
            _exit(0);
        }
        if (holder == 0) {
            become_the_holder(plan);
        }
    }
    const pid_t failure = -errno;
    _exit(write(plan.socket.get(), &failure, sizeof failure) > 0 ? 1 : 2);
}

}  // namespace

LibraryHolder::LibraryHolder(const Jvm& jvm, const AgentLibrary& library, const Deadline& deadline,
                             const std::string& program) {
    const std::string cause =
        fmt::format("JVM {} cannot load the agent from its /tmp, nor from memory", jvm.pid);
    const std::string fix = "Give it a /tmp that has room and is not mounted noexec.";
    std::array<int, 2> ends{};
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) {
        throw errno_error(cause, fix);
    }
    socket_ = Fd{ends[0]};
    Fd holders_end{ends[1]};
    HolderPlan plan{jvm.uid,
                    jvm.gid,
                    open_unless_shared(jvm, "ns/user"),
                    open_unless_shared(jvm, "ns/pid"),
                    open_unless_shared(jvm, "root"),
                    sealed_memory_file(holder_program_name, read_file(program)),
                    std::move(holders_end),
                    library.bytes,
                    library.name + "@" + std::string(12, '\0'),
                    holder_filter()};
    supervisor_ = fork();
    if (supervisor_ == 0) {
        supervise_holder(plan);
    }
    if (supervisor_ < 0) {
        throw errno_error(cause, fix);
    }
    plan.socket.close();
    pid_t answer = -ETIMEDOUT;
    if (wait_readable(socket_.get(), deadline.left()) &&
        read(socket_.get(), &answer, sizeof answer) != sizeof answer) {
        answer = -ENOEXEC;
    }
    if (answer <= 0) {
        stop();
        errno = -answer;
        throw errno_error(cause, fix);
    }
    path_ = held_library_path(fmt::format("@{}", answer));
}

LibraryHolder::~LibraryHolder() {
    stop();
}

void LibraryHolder::stop() {
    shutdown(socket_.get(), SHUT_RDWR);
    // The JVM's user could stop the supervisor too.
    const Deadline patience{std::chrono::seconds{2}};
    while (waitpid(supervisor_, nullptr, WNOHANG) == 0) {
        if (!patience.pause()) {
            kill(supervisor_, SIGKILL);
        }
    }
}

std::string held_library_path(std::string_view mapped_name) {
    return fmt::format("/proc/{}/fd/{}", mapped_name.substr(mapped_name.rfind('@') + 1), held_fd);
}

int hold_library() {
    pid_t pid = getpid();
    return write(STDIN_FILENO, &pid, sizeof pid) > 0 && read(STDIN_FILENO, &pid, 1) == 0 ? 0 : 1;
}

}  // namespace perf_java
