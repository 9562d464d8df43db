// Commands that reach every JVM run in a sandbox, where they see only those that the test started.
#include <fmt/core.h>

#include "os/output_file.h"
#include "os/text.h"
#include "tests/end_to_end/attach/target.h"

namespace perf_java::test {
namespace {

using testing::ContainsRegex;

class AllJvms : public testing::Test {
protected:
    void SetUp() override {
        SKIP_UNLESS_ROOT();
        sandbox_.emplace();
    }

    Words enter() const { return sandbox_->enter(); }
    std::string pid_of(const Target& target) const { return sandbox_->pid_inside(target.pid()); }
    std::string map_of(const Target& target) const {
        return sandbox_->path_of("/tmp/perf-" + pid_of(target) + ".map");
    }
    Finished run(const std::string& command, const Words& arguments, const Words& user = {}) const {
        return run_program(enter() + user + Words{open_copy() / command} + arguments);
    }

    std::optional<Sandbox> sandbox_;
};

TEST_F(AllJvms, AreFoundByLibjvmAndMappedForThoseWhoMay) {
    EXPECT_TRUE(succeeded(run("jmaps", {}), "No JVM is running"));
    const Target roots{{}, enter()};
    const Target strangers{{}, enter() + stranger};
    // The kernel names a process after the link that it was started by.
    Background renamed{enter() + Words{"sh", "-ec",
                                       R"(ln -s "$0" /tmp/server; exec /tmp/server -cp "$1" -Xbatch Waiting)",
                                       default_jdk().tool("java"), open_copy().path()}};
    renamed.wait_for_output("ready");
    const std::string renamed_pid = sandbox_->pid_inside(renamed.pid());
    Background named_java{enter() + Words{"sh", "-ec", "cp /bin/cat /tmp/java; exec /tmp/java"}};
    named_java.type("ready\n");
    named_java.wait_for_output("ready");

    const Finished own = run("jmaps", {"--timeout=90"}, stranger);
    EXPECT_TRUE(succeeded(own, pid_of(strangers) + " Waiting: /tmp/perf-" + pid_of(strangers) + ".map ("));
    EXPECT_EQ(split(own.out, "\n").size(), 1);

    const Finished all = run("jmaps", {"-u", "--timeout=90"});
    EXPECT_TRUE(succeeded(all, renamed_pid + " Waiting: "));
    EXPECT_EQ(split(all.out, "\n").size(), 3);
    for (const std::string& map :
         {map_of(roots), map_of(strangers), sandbox_->path_of("/tmp/perf-" + renamed_pid + ".map")}) {
        EXPECT_TRUE(is_map(map, "LWaiting;::step->LWaiting;::mix"));
    }
    EXPECT_TRUE(named_java.is_alive());
}

TEST_F(AllJvms, OneThatHangsOrFailsHoldsUpNoOther) {
    Target hung{{}, enter()};
    Target closed{{"-XX:+DisableAttachMechanism"}, enter()};
    Target healthy{{}, enter()};
    hung.stop();
    Background launcher{enter() +
                        Words{open_copy() / "perf-java", "map", "--all", "--via=agent", "--timeout=200"}};
    launcher.wait_for_output(pid_of(healthy) + " Waiting: /tmp/perf-");
    launcher.wait_for_output(pid_of(closed) + " Waiting: failed: JVM " + pid_of(closed) +
                             " runs with -XX:+Disable");
    EXPECT_TRUE(launcher.is_alive());

    kill(hung.jvm_pid(), SIGCONT);
    // nsenter stops when its child does.
    hung.child().signal(SIGCONT);
    EXPECT_EQ(launcher.child().wait(), 1);
    EXPECT_TRUE(is_map(map_of(hung)));
    EXPECT_TRUE(is_map(map_of(healthy)));
}

TEST_F(AllJvms, PerfRecordThenJmapsThenPerfScriptGivesJavaNames) {
    const std::string data = "/tmp/perf.data";
    const std::string two_jvms = R"(
        for log in /tmp/first /tmp/second; do "$@" >$log 2>&1 & done
        until grep -qs ready /tmp/first && grep -qs ready /tmp/second; do sleep 0.05; done; sleep 0.5)";
    ASSERT_TRUE(
        succeeded(run_program(enter() +
                              Words{"perf", "record", "-N", "--no-bpf-event", "-g", "-e", "cpu-clock:u", "-F",
                                    "499", "-o", data, "--", "sh", "-c", two_jvms, "sh"} +
                              open_copy().java(default_jdk(), {"Waiting", "busy"}))));
    const Finished maps = run("jmaps", {"--timeout=90"});
    ASSERT_TRUE(succeeded(maps));
    const std::string script =
        run_program(enter() + Words{"perf", "script", "-i", data, "-G", "-F", "pid,ip,sym"}).out;
    ASSERT_EQ(split(maps.out, "\n").size(), 2);
    for (const std::string_view line : split(maps.out, "\n")) {
        EXPECT_THAT(script, ContainsRegex(fmt::format(" {} +[0-9a-f]+ LWaiting;::", split(line, " ")[0])));
    }
}

TEST_F(AllJvms, AreListedAndFoundByNameWithoutATrace) {
    ASSERT_TRUE(
        succeeded(run_program({default_jdk().tool("jar"), "cfe", "shop 1.2.jar", "Waiting", "Waiting.class"},
                              {}, {.folder = open_copy().path()})));
    Target first{{}, enter()};
    Target second{{"-XX:+DisableAttachMechanism"}, enter() + stranger};
    Target jar{{},
               enter() + unshared({"--pid", "--mount-proc"}, own_tmp()),
               default_jdk(),
               {"-jar", open_copy() / "shop 1.2.jar"}};

    const Finished list = run("perf-java", {"list"});
    EXPECT_TRUE(succeeded(list, "runs with -XX:+DisableAttachMechanism"));
    const std::string release = fmt::format("(1.)?{}[0-9._]*", default_jdk().version);
    EXPECT_THAT(list.out,
                testing::MatchesRegex(fmt::format("PID +USER +JDK +CONTAINER +ATTACH +MAIN\n"
                                                  "{1} +root +{0} +- +yes +Waiting\n"
                                                  "{2} +54321 +{0} +- +no +Waiting\n"
                                                  "{3} +root +{0} +own pids,mounts +yes +/.*/shop 1.2.jar\n",
                                                  release, pid_of(first), pid_of(second), pid_of(jar))));
    const std::string json = run("perf-java", {"list", "--json"}, stranger).out;
    EXPECT_THAT(json, AllOf(HasSubstr("\"pid\": " + pid_of(second) + ","), HasSubstr("\"attachable\": false"),
                            HasSubstr("\"container\": null"), Not(HasSubstr("root"))));
    EXPECT_TRUE(succeeded(run("perf-java", {"doctor", "shop 1.2"}), "JVM " + pid_of(jar) + " runs"));
    EXPECT_FALSE(first.has_thread("Attach Listener") || jar.has_thread("Attach Listener"));
    EXPECT_EQ(first.agent_copies() + jar.agent_copies(), 0);

    EXPECT_TRUE(failed(launch({"Waiting"}, enter()),
                       "matches 2 JVMs: " + pid_of(first) + " (Waiting, root), " + pid_of(second)));
    EXPECT_TRUE(failed(launch({"Wait"}, enter()), "'Wait' is neither a pid nor the main class"));
    EXPECT_TRUE(succeeded(launch({"Waiting"}, enter() + stranger), "perf-" + pid_of(second) + ".map"));
    EXPECT_TRUE(succeeded(launch({"shop 1.2.jar"}, enter()), "perf-" + pid_of(jar) + ".map"));
}

TEST(Doctor, NamesEachFindingWithItsFix) {
    Target target{{"-XX:+PreserveFramePointer", "-XX:-EnableDynamicAgentLoading"}};
    const Finished run = run_perf_java({"doctor", target.jvm()});
    EXPECT_TRUE(succeeded(run, "ok       perf version"));
    for (const char* finding :
         {"perf_event_paranoid is", "kptr_restrict is", "ardware counters", "ptrace_scope is", "libjvm has",
          "ok       -XX:+PreserveFramePointer is on", "refuses agents",
          "fix: Record with --recompile, or start the JVM with -XX:+UnlockDiagnosticVMOptions"}) {
        EXPECT_THAT(run.out, HasSubstr(finding));
    }
    EXPECT_TRUE(
        failed(run_perf_java({"doctor"}, {}, {.environment = {"PERF=/no/perf"}}), "apt install linux-perf"));
    EXPECT_TRUE(failed(run_perf_java({"doctor", "4194305"}), "problem  There is no process 4194305"));
}

TEST(Doctor, TellsAnOrdinaryUserWhatTheyLack) {
    SKIP_UNLESS_ROOT();
    Target target;
    // The setting is only a file that the doctor alone sees.
    const Words with_yama =
        unshared({"--mount"}, R"(mount -t tmpfs tmpfs /proc/sys/kernel; cd /proc/sys/kernel
        mkdir yama; echo 1 >yama/ptrace_scope; echo 2 >perf_event_paranoid)");
    const Finished run =
        run_program(with_yama + stranger + Words{open_copy() / "perf-java", "doctor", target.jvm()});
    EXPECT_TRUE(failed(run, "belongs to root"));
    EXPECT_THAT(run.out, AllOf(HasSubstr("fix: Run it as root: sudo"),
                               HasSubstr("sudo sysctl kernel.yama.ptrace_scope=0")));
}

}  // namespace
}  // namespace perf_java::test
