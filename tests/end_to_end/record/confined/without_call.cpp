// Usage: without_call NUMBER[+] COMMAND...
// Runs a command for which one system call fails with EPERM, as under a container's seccomp profile.
// With a plus, all calls of a higher number fail too, as under a profile that is older than they are.
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sys/prctl.h>
#include <unistd.h>

#include <cerrno>
#include <cstddef>
#include <iterator>
#include <string>

int main(int /*argc*/, char** argv) {
    const __u16 comparison = std::string{argv[1]}.ends_with('+') ? BPF_JGE : BPF_JEQ;
    sock_filter rules[] = {BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
                           BPF_JUMP(static_cast<__u16>(BPF_JMP | comparison | BPF_K),
                                    static_cast<__u32>(std::stoi(argv[1])), 1, 0),
                           BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
                           BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM)};
    const sock_fprog filter{std::size(rules), rules};
    if (prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
        prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0) {
        execvp(argv[2], argv + 2);
    }
    return 127;
}
