// The one signal that attaching takes: when it is held back, and that it is never sent twice.
#include <sys/ptrace.h>
#include <sys/wait.h>

#include "attach/load/attach.h"
#include "os/folder_entries.h"
#include "os/output_file.h"
#include "os/process_status.h"
#include "os/text.h"
#include "tests/end_to_end/attach/target.h"

namespace perf_java::test {
namespace {

const std::string no_counters = "-XX:+PerfDisableSharedMem";
const std::string no_attach = "-XX:+DisableAttachMechanism";

/// A JVM with a flag that only its own memory still knows.
std::unique_ptr<Target> target_with_hidden(const std::string& flag, const Words& wrapper = {}) {
    write_file(open_copy() / "gone", flag);
    chmod((open_copy() / "gone").c_str(), 0644);
    auto target = std::make_unique<Target>(Words{no_counters, "@gone"}, wrapper);
    unlink((open_copy() / "gone").c_str());
    return target;
}

/// Attaches while `java` is held in its start, and again across `release`.
void expect_to_wait_for_start(Background& java, const std::function<void()>& release) {
    const Words attach{open_copy() / "perf-java-map", java.pid_text(), "--via=agent"};
    EXPECT_EQ(run_program(attach + Words{"--timeout=0.2"}).status, 1);
    Background launcher{attach + Words{"--timeout=90"}};
    release();
    EXPECT_EQ(launcher.child().wait(), 0) << launcher.output();
    java.wait_for_output("ready");
    EXPECT_THAT(java.output(), Not(HasSubstr("thread dump")));
    EXPECT_TRUE(is_map("/tmp/perf-" + java.pid_text() + ".map", "Interpreter"));
}

TEST(SignalToAJvm, WaitsUntilItIsCaught) {
    const std::string pause = open_copy() / "paused";
    Background java{open_copy().java(default_jdk(), {"-XX:+UnlockDiagnosticVMOptions", "-XX:+PauseAtStartup",
                                                     "-XX:PauseAtStartupFile=" + pause, "Waiting"})};
    ASSERT_TRUE(eventually([&] { return exists(pause); }));
    ASSERT_FALSE(read_process_status(java.pid())->catches_sigquit);
    expect_to_wait_for_start(java, [&] { unlink(pause.c_str()); });
}

JDK_SUITE(JvmThatIsNotLiveYet, 11, 17, 25, 27);

TEST_P(JvmThatIsNotLiveYet, IsAskedUntilItIs) {
    Background java{java_command(jdk(), {no_counters, "-Djava.system.class.loader=SlowStart", "Waiting"})};
    java.wait_for_output("starting");
    ASSERT_TRUE(read_process_status(java.pid())->catches_sigquit);
    expect_to_wait_for_start(java, [&] { java.type("\n"); });
}

TEST(SignalToAJvm, NeverGoesToOneWithXrs) {
    Target target{{"-Xrs"}};
    EXPECT_TRUE(succeeded(target.map({"--via=agent"})));
    unlink(target.socket_path().c_str());
    EXPECT_TRUE(failed(target.map({"--via=agent"}), "-Xrs"));
    EXPECT_TRUE(succeeded(target.map(), "via memory"));
    target.expect_unharmed();
}

TEST(SignalToAJvm, NeverGoesToOneWithAttachDisabledWhereverThatWasSaid) {
    write_file(open_copy() / "options", "# no tools\n" + no_attach + "\n");
    write_file(open_copy() / "vm options", no_attach);
    for (const auto& [flags, wrapper] : std::vector<std::pair<Words, Words>>{
             {{"-Dlong=" + std::string(2000, 'x'), no_attach}, {}},
             {{no_counters, no_attach}, {}},
             {{no_counters, "@options"}, {}},
             {{no_counters, "-XX:VMOptionsFile=" + open_copy() / "vm options"}, {}},
             {{no_counters}, {"env", "JAVA_TOOL_OPTIONS=" + no_attach}},
             {{no_counters}, {"env", "JDK_JAVA_OPTIONS=" + no_attach}},
             {{no_counters}, {"env", "_JAVA_OPTIONS=" + no_attach}}}) {
        Target target{flags, wrapper};
        EXPECT_TRUE(find_jvm(target.jvm()).flags.attach_is_disabled) << join(wrapper + flags, " ");
        EXPECT_TRUE(failed(target.map({"--via=agent"}), no_attach));
        EXPECT_TRUE(succeeded(target.map(), "via memory"));
        EXPECT_TRUE(is_map(target.map_path()));
        target.expect_unharmed();
    }
}

TEST(SignalToAJvm, HeedsFlagsThatOnlyItsMemoryShows) {
    SKIP_UNLESS_ROOT();
    const auto closed = target_with_hidden(no_attach);
    EXPECT_TRUE(failed(closed->map({"--via=agent"}), no_attach));
    closed->expect_unharmed();

    const auto quiet = target_with_hidden("-Xrs");
    ASSERT_TRUE(eventually([&] { return unlink(quiet->socket_path().c_str()) == 0; }));
    EXPECT_THAT(attach_obstacle(find_jvm(quiet->jvm())).value().what(), HasSubstr("-Xrs"));
}

TEST(SignalToAJvm, GoesOnceIfAttachIsDisabledWhereNobodyCanSee) {
    SKIP_UNLESS_ROOT();
    const auto target = target_with_hidden(no_attach, stranger_with_a_capability);
    const Words briefly{"--via=agent", "--timeout=0.3"};
    ASSERT_TRUE(eventually([&] {
        EXPECT_TRUE(failed(target->map(briefly, stranger), "did not answer within 0.3 s"));
        return contains(target->output(), "Full thread dump");
    }));
    EXPECT_TRUE(failed(target->map(briefly, stranger), "did not answer within 0.3 s"));
    EXPECT_EQ(target->output().find("Full thread dump"), target->output().rfind("Full thread dump"));
    EXPECT_TRUE(target->is_alive());
}

// Holding the thread that handles signals does to it what a long collection does.
TEST(SignalToAJvm, ThatIsHandledLateStillFindsItsTriggerAndGetsNoSecond) {
    Target target;
    pid_t dispatcher = 0;
    for (const std::string& tid : folder_entries(proc_path(target.jvm_pid(), "task"))) {
        if (try_read_file(proc_path(target.jvm_pid(), "task/" + tid + "/comm")) == "Signal Dispatch\n") {
            dispatcher = std::stoi(tid);
        }
    }
    ASSERT_EQ(ptrace(PTRACE_SEIZE, dispatcher, nullptr, nullptr), 0);
    ptrace(PTRACE_INTERRUPT, dispatcher, nullptr, nullptr);
    waitpid(dispatcher, nullptr, __WALL);
    for (int launchers = 0; launchers < 2; ++launchers) {
        EXPECT_TRUE(failed(target.map({"--via=agent", "--timeout=0.3"}), "did not answer within 0.3 s"));
    }
    ptrace(PTRACE_DETACH, dispatcher, nullptr, nullptr);
    EXPECT_TRUE(succeeded(target.map({"--via=agent"})));
    EXPECT_TRUE(succeeded(target.map({"--via=jcmd"})));
    target.expect_unharmed();
}

TEST(SignalToAJvm, IsHeldBackWhereNoNewSocketWouldCome) {
    Target target;
    ASSERT_TRUE(succeeded(target.map({"--via=agent"})));
    unlink(target.socket_path().c_str());
    Jvm old_build = find_jvm(target.jvm());
    old_build.release = "1.8.0_202";
    EXPECT_THAT(
        [&] { connect_agent(old_build, AttachJob::watch, Deadline{std::chrono::seconds{90}}); },
        testing::ThrowsMessage<Error>(HasSubstr("was deleted, and JDK 1.8.0_202 never makes a new one")));
    target.expect_unharmed();
}

}  // namespace
}  // namespace perf_java::test
