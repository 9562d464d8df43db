// The server beside the JVM: when it dumps, and that neither suffers from the other's end.

#include <arpa/inet.h>
#include <fmt/core.h>
#include <sys/socket.h>

#include "os/folder_entries.h"
#include "os/process_status.h"
#include "os/text.h"
#include "tests/end_to_end/hprof/profiled.h"

namespace perf_java::test {
namespace {

using testing::HasSubstr;

TEST(HprofDumps, SigquitAddsOneAndTheCountsBeginAnew) {
    ProfiledJvm run{default_jdk(), "cpu=samples,depth=8", {"spin"}};
    run.dump(1);
    EXPECT_EQ(sections_titled(run.profile(), "CPU SAMPLES").size(), 1);
    run.perform("thread");
    run.jvm.type("halt\n");
    EXPECT_EQ(run.jvm.child().wait(), 7);

    const std::string profile = run.profile();
    const std::vector<ProfileSection> dumps = sections_titled(profile, "CPU SAMPLES");
    ASSERT_EQ(dumps.size(), 2);
    EXPECT_GT(dumps[0].count_with("Profiled.burn"), 0);
    EXPECT_GT(dumps[1].count_with("Thread.run"), 15);
    EXPECT_NEAR(dumps[0].count_with("Profiled.burn") + dumps[1].count_with("Profiled.burn"), 60, 20);
    EXPECT_EQ(occurrences(profile, "TRACE 300001:"), 1);
}

TEST(HprofDumps, TheLastIsWholeWhenASignalReachesBothProcesses) {
    for (const int signal : {SIGINT, SIGTERM}) {
        ProfiledJvm run{default_jdk(), "cpu=samples", {"spin"}};
        const pid_t server = server_of(run.jvm.pid());
        ASSERT_NE(server, 0);
        kill(server, signal);
        kill(-run.jvm.pid(), signal);
        EXPECT_EQ(run.jvm.child().wait(), 128 + signal);
        EXPECT_GT(sections_titled(run.profile(), "CPU SAMPLES").at(0).count_with("Profiled.burn"), 15);
    }
}

/// From JDK 26 on, a callback that needs a safepoint would hold up the exit for a minute.
TEST(HprofDumps, OneThatIsUnderWayLeavesTheSignalDispatcherFree) {
    NEED_JDK(27);
    ProfiledJvm run{*find_jdk(27), "monitor=y", {}};
    const pid_t server = server_of(run.jvm.pid());
    ASSERT_NE(server, 0);
    kill(server, SIGSTOP);
    for (size_t count = 1; count <= 2; ++count) {
        run.jvm.child().signal(SIGQUIT);
        EXPECT_TRUE(eventually([&] { return occurrences(run.jvm.output(), "Full thread dump") == count; }));
    }
    run.jvm.type("exit\n");
    kill(server, SIGCONT);
    EXPECT_EQ(run.jvm.child().wait(), 7);
    EXPECT_EQ(occurrences(run.jvm.output(), "HPROF ERROR"), 0);
    EXPECT_THAT(run.profile(), testing::EndsWith("MONITOR TIME END\n"));
}

TEST(HprofDumps, WithoutDoeThereIsNoneAtTheExit) {
    ProfiledJvm run{default_jdk(), "cpu=samples,monitor=y,doe=n", {}};
    run.jvm.type("exit\n");
    EXPECT_EQ(run.jvm.child().wait(), 7);
    EXPECT_EQ(run.jvm.output(), "ready\n");
    EXPECT_THAT(run.profile(),
                testing::AllOf(HasSubstr("\nTHREAD START ("), testing::Not(HasSubstr("BEGIN"))));
}

TEST(HprofServer, IsNoChildHoldsNoDescriptorAndGoesWithAKilledJvm) {
    const TempFolder folder;
    const Pipe inherited = make_pipe();
    Background jvm{profiled_command(default_jdk(), "cpu=samples,monitor=y", {"Profiled", "listen"}),
                   {.fds = {{40, inherited.write_end.get()}}, .folder = folder.path()}};
    jvm.wait_for_output("ready");
    const pid_t server = server_of(jvm.pid());
    ASSERT_NE(server, 0);
    EXPECT_NE(read_process_status(server)->parent, jvm.pid());
    for (const std::string& fd : folder_entries(proc_path(server, "fd"))) {
        for (const char* own : {"fd/0", "fd/1", "fd/40"}) {
            EXPECT_NE(link_target(proc_path(server, "fd/" + fd)), link_target(proc_path(jvm.pid(), own)));
        }
    }
    jvm.child().signal(SIGKILL);
    EXPECT_TRUE(eventually([&] { return server_of(jvm.pid()) == 0; }));
    EXPECT_THAT(folder_entries(folder.path()), testing::ElementsAre("java.hprof.txt"));
}

TEST(HprofServer, TheJvmOutlivesItWithOneLine) {
    ProfiledJvm run{default_jdk(), "cpu=samples,cpu=times,heap=sites,monitor=y", {}};
    const pid_t server = server_of(run.jvm.pid());
    ASSERT_NE(server, 0);
    kill(server, SIGKILL);
    ASSERT_TRUE(eventually([&] { return server_of(run.jvm.pid()) == 0; }));
    run.jvm.type("thread\ncalls\nexit\n");
    EXPECT_EQ(run.jvm.child().wait(), 7);
    EXPECT_THAT(split(run.jvm.output(), "\n"),
                testing::UnorderedElementsAre("ready", "done thread", "done calls",
                                              testing::StartsWith("HPROF ERROR: ")));
}

/// On a port of the loopback address that the kernel chooses.
class LoopbackListener {
public:
    LoopbackListener() {
        sockaddr_in address{.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
        socklen_t size = sizeof address;
        EXPECT_EQ(bind(socket_.get(), reinterpret_cast<sockaddr*>(&address), size), 0);
        EXPECT_EQ(getsockname(socket_.get(), reinterpret_cast<sockaddr*>(&address), &size), 0);
        option = fmt::format("net=127.0.0.1:{}", ntohs(address.sin_port));
    }

    void open() const { EXPECT_EQ(listen(socket_.get(), 1), 0); }
    Fd accept() const { return Fd{accept4(socket_.get(), nullptr, nullptr, SOCK_CLOEXEC)}; }

    std::string option;

private:
    Fd socket_{socket(AF_INET, SOCK_STREAM | SOCK_CLOEXEC, 0)};
};

TEST(HprofNet, SendsWhatTheFileWouldHoldAndIgnoresCommands) {
    const LoopbackListener listener;
    const Finished refused =
        run_program(profiled_command(default_jdk(), "cpu=y," + listener.option, {"Profiled"}));
    EXPECT_EQ(refused.status, 1);
    EXPECT_THAT(refused.err, HasSubstr("Connection refused"));

    listener.open();
    ProfiledJvm run{default_jdk(), "cpu=samples," + listener.option, {"spin"}};
    const Fd connection = listener.accept();
    write_all(connection.get(), std::string{"\5\0\0\0\1\0\0\0\0", 9}, "the server");
    run.jvm.type("exit\n");
    const std::string profile = read_to_end(connection.get(), "the server");
    EXPECT_EQ(run.jvm.child().wait(), 7);
    EXPECT_THAT(profile, testing::StartsWith("JAVA PROFILE"));
    EXPECT_GT(sections_titled(profile, "CPU SAMPLES").at(0).count_with("Profiled.burn"), 15);
    EXPECT_THAT(folder_entries(run.folder.path()), testing::IsEmpty());
}

TEST(HprofNet, TheJvmOutlivesItsListenerWithOneLine) {
    const LoopbackListener listener;
    listener.open();
    ProfiledJvm run{default_jdk(), "cpu=samples," + listener.option, {}};
    listener.accept().close();
    run.jvm.type("thread\nexit\n");
    EXPECT_EQ(run.jvm.child().wait(), 7);
    EXPECT_THAT(split(run.jvm.output(), "\n"),
                testing::UnorderedElementsAre(
                    "ready", "done thread", testing::StartsWith("HPROF ERROR: Cannot write to 127.0.0.1:")));
}

}  // namespace
}  // namespace perf_java::test
