// Processes that look like a JVM, and listeners that do not answer like one.
#include <elf.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include "attach/load/attach_socket.h"
#include "os/output_file.h"
#include "os/process_status.h"
#include "os/text.h"
#include "tests/end_to_end/attach/target.h"
#include "tests/support/needs.h"

namespace perf_java::test {
namespace {

/// A process that has files of a JVM's names mapped, and ends on SIGQUIT.
/// With `answer`, it listens where a JVM does, and calls that for each request.
class Impostor {
public:
    explicit Impostor(const Words& libraries, const std::function<void(int)>& answer = {},
                      sighandler_t on_sigquit = SIG_DFL) {
        Pipe ready = make_pipe();
        pid_ = fork();
        if (pid_ == 0) {
            prctl(PR_SET_PDEATHSIG, SIGKILL);
            prctl(PR_SET_NAME, "Service Thread");
            std::signal(SIGQUIT, on_sigquit);
            for (const std::string& library : libraries) {
                write_file(folder_ / library, "x");
                std::ignore = mmap(nullptr, 1, PROT_READ | PROT_EXEC, MAP_PRIVATE,
                                   open_file(folder_ / library).get(), 0);
            }
            const std::string socket_path = fmt::format("/tmp/.java_pid{}", getpid());
            unlink(socket_path.c_str());
            const Fd listener = answer ? unix_socket(socket_path, bind) : Fd{};
            listen(listener.get(), 1);
            ready.write_end.close();
            while (true) {
                if (wait_readable(listener.get(), std::chrono::hours{1})) {
                    const Fd connection{accept(listener.get(), nullptr, nullptr)};
                    std::string request(4096, '\0');
                    std::ignore = read(connection.get(), request.data(), request.size());
                    answer(connection.get());
                }
            }
        }
        files_.emplace(pid_);
        ready.write_end.close();
        read_to_end(ready.read_end.get(), "a pipe");
    }
    ~Impostor() {
        kill(pid_, SIGKILL);
        waitpid(pid_, nullptr, 0);
    }

    Finished attach(const Words& flags = {}) const {
        return launch(Words{std::to_string(pid_), "--via=agent"} + flags);
    }
    bool is_alive() const { return waitpid(pid_, nullptr, WNOHANG) == 0; }

private:
    TempFolder folder_;
    pid_t pid_ = 0;
    std::optional<PidFiles> files_;
};

Finished attach_with_reply(const std::string& reply, const Words& flags = {}) {
    return Impostor{{"libjvm.so"}, [&](int fd) { send(fd, reply.data(), reply.size(), MSG_NOSIGNAL); }}
        .attach(flags);
}

TEST(Impostors, OneThatWouldDieOfTheSignalIsNotSignalled) {
    // A database that embeds a JVM may take the signal as the order to shut down.
    for (const sighandler_t on_sigquit : {SIG_DFL, sighandler_t{_exit}}) {
        const Impostor impostor{{"libjvm.so"}, {}, on_sigquit};
        EXPECT_TRUE(failed(impostor.attach(), "does not handle SIGQUIT"));
        EXPECT_TRUE(impostor.is_alive());
    }
}

TEST(Impostors, OpenJ9IsRefusedByName) {
    EXPECT_TRUE(
        failed(Impostor{{"libjvm.so", "libj9vm29.so"}}.attach(), "is OpenJ9, which is not supported"));
}

TEST(Impostors, A32BitJvmIsRefusedByName) {
    struct {
#ifdef __aarch64__
        enum : uint32_t { machine = EM_ARM, flags = EF_ARM_EABI_VER5 };
#else
        enum : uint32_t { machine = EM_386, flags = 0 };
#endif
        Elf32_Ehdr file{{ELFMAG0, 'E', 'L', 'F', ELFCLASS32, ELFDATA2LSB, EV_CURRENT},
                        ET_EXEC,
                        machine,
                        EV_CURRENT,
                        0x10054,
                        52,
                        0,
                        flags,
                        52,
                        32,
                        1};
        Elf32_Phdr segment{PT_LOAD, 0, 0x10000, 0x10000, 96, 96, PF_R | PF_X, 0x1000};
#ifdef __aarch64__
        /// again: mov r7, SYS_pause; svc 0; b again
        uint32_t code[3]{0xe3a0701d, 0xef000000, 0xeafffffc};
#else
        /// again: mov eax, SYS_pause; int 0x80; jmp again
        uint8_t code[12]{0xb8, 29, 0, 0, 0, 0xcd, 0x80, 0xeb, 0xf7};
#endif
    } const program;
    const TempFolder folder;
    write_file(folder / "libjvm.so", {reinterpret_cast<const char*>(&program), sizeof program});
    chmod((folder / "libjvm.so").c_str(), 0755);
    Background process{{folder / "libjvm.so"}};
    const Finished run = launch({process.pid_text()});
    if (!process.is_alive() && process.child().wait() != 128 + SIGQUIT) {
        GTEST_SKIP() << "This kernel runs no 32-bit programs";
    }
    EXPECT_TRUE(failed(run, "is 32-bit, which is not supported"));
}

TEST(Impostors, BadRepliesAreErrors) {
    EXPECT_TRUE(failed(attach_with_reply(""), "an empty reply"));
    EXPECT_TRUE(failed(attach_with_reply("\033[2Jhello"), "a garbled reply: '\\x1b[2Jhello'"));
    EXPECT_TRUE(failed(attach_with_reply("0\nreturn code: 4\n"), "JVMTI refused the agent"));
    EXPECT_TRUE(
        failed(attach_with_reply("0\nlib was not loaded.\nno such file\n"), "was not loaded. no such file"));
    EXPECT_TRUE(
        failed(attach_with_reply("0\nreturn code: 0\n", {"--timeout=0.3"}), "did not answer within 0.3 s"));
}

TEST(Impostors, RepliesThatNeverComeOrEndAreErrors) {
    const Impostor silent{{"libjvm.so"}, [](int) { pause(); }};
    EXPECT_TRUE(failed(silent.attach({"--timeout=0.3"}), "did not answer within 0.3 s"));

    const auto send_for_ever = [](size_t size, useconds_t gap) {
        return [=](int fd) {
            for (const std::string bytes(size, '0'); send(fd, bytes.data(), size, MSG_NOSIGNAL) > 0;) {
                usleep(gap);
            }
        };
    };
    EXPECT_TRUE(failed(Impostor{{"libjvm.so"}, send_for_ever(1 << 20, 0)}.attach(), "an endless reply"));
    EXPECT_TRUE(
        failed(Impostor{{"libjvm.so"}, send_for_ever(1, 1000)}.attach({"--timeout=0.3"}), "did not answer"));
}

TEST(Impostors, AJvmThatIsNotLiveYetIsAskedAgain) {
    const Impostor late{{"libjvm.so"}, [requests = 0](int fd) mutable {
                            write_all(fd, ++requests < 3 ? "0\nreturn code: 2\n" : "0\nreturn code: 77\n",
                                      "a socket");
                        }};
    EXPECT_TRUE(failed(late.attach(), "the agent returned 77"));
}

TEST(Impostors, AnotherProcessOnTheJvmsSocketIsToldNothing) {
    Target target;
    const Fd listener = unix_socket(target.socket_path(), bind);
    ASSERT_EQ(listen(listener.get(), 1), 0);
    EXPECT_TRUE(failed(target.map({"--via=agent"}), fmt::format("Process {} listens on", getpid())));
    EXPECT_EQ(read_to_end(Fd{accept(listener.get(), nullptr, nullptr)}.get(), "a socket"), "");
    target.expect_unharmed();
}

TEST(Impostors, OneThatHasOnlyLoadedLibjvmHasNotStarted) {
    NEED_JDK(8);
    const std::optional<Jdk> jdk = find_jdk(8);
    const std::string libjvm{
        trim(run_program({"find", jdk->home + "/", "-name", "libjvm.so", "-print", "-quit"}).out)};
    // A JDK from a later Debian needs the C library that its own launcher names.
    Background host{{"sh", "-ec", R"sh(loader=$(readelf -l "$0" | sed -n 's/.*interpreter: \(.*\)]/\1/p')
        exec "$loader" --library-path "${loader%/*}" "$@")sh",
                     jdk->tool("java"), in_build_folder("tests/libjvm_host"), libjvm}};
    host.wait_for_output("ready");
    // An early JDK 8 is known only by its age and its number of threads.
    ASSERT_TRUE(eventually([&] { return read_process_status(host.pid())->age() > std::chrono::seconds{6}; }));
    EXPECT_TRUE(failed(launch({host.pid_text(), "--via=agent", "--timeout=0.5"}), "did not answer"));
    EXPECT_TRUE(host.is_alive());
}

TEST(Impostors, AnotherUsersAgentBesideTheLauncherIsNotLoaded) {
    SKIP_UNLESS_ROOT();
    const OpenCopy copy;
    EXPECT_THAT(run_program({copy / "perf-java", "doctor"}).out,
                HasSubstr("The agent is " + copy / "libperfmap.so"));
    ASSERT_EQ(chown((copy / "libperfmap.so").c_str(), 54321, 54321), 0);
    EXPECT_THAT(run_program({copy / "perf-java", "doctor"}).out,
                HasSubstr("The agent is inside this program"));

    Target target;
    write_file(copy / "libperfmap.so", "no library");
    EXPECT_TRUE(succeeded(run_program({copy / "perf-java-map", target.jvm(), "--via=agent"})));
    EXPECT_EQ(target.agent_copies(), 1);
}

TEST(Impostors, RootThatCannotChangeItsUserSendsNoSignal) {
    SKIP_UNLESS_ROOT();
    Target target{{}, stranger};
    EXPECT_TRUE(failed(target.map({"--via=agent"}, {"setpriv", "--bounding-set=-setuid"}), "CAP_SETUID"));
    EXPECT_FALSE(exists("/tmp/.attach_pid" + target.jvm()));
    target.expect_unharmed();
}

}  // namespace
}  // namespace perf_java::test
