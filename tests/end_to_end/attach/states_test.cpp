// Targets in every state that makes other tools fail or do harm.
#include <fmt/core.h>

#include "attach/load/attach.h"
#include "attach/load/attach_socket.h"
#include "os/folder_entries.h"
#include "os/output_file.h"
#include "os/process_status.h"
#include "os/text.h"
#include "tests/end_to_end/attach/target.h"

namespace perf_java::test {
namespace {

const Words via_agent{"--via=agent"};

EVERY_RELEASE_SUITE(MapOnEveryJdk);

TEST_P(MapOnEveryJdk, UsesEachSourceAndSurvivesADeletedSocket) {
    Target target{{}, {}, jdk()};
    EXPECT_TRUE(succeeded(target.map({"--via=memory"}), "via memory"));
    EXPECT_TRUE(is_map(target.map_path()));
    EXPECT_FALSE(target.has_thread("Attach Listener"));

    EXPECT_TRUE(succeeded(target.map(), "via memory"));
    EXPECT_EQ(target.agent_copies(), 0);
    EXPECT_TRUE(succeeded(target.map({"--via=agent", "--options=unfoldall,dottedclass"}), "via agent"));
    EXPECT_TRUE(is_map(target.map_path(), "LWaiting;::step->LWaiting;::mix"));
    EXPECT_TRUE(succeeded(target.map(), "via memory"));

    const Finished jcmd = target.map({"--via=jcmd", "--options=msig,unfoldall"});
    EXPECT_TRUE(GetParam() >= 17 ? succeeded(jcmd, "no inlined methods")
                                 : failed(jcmd, "has no Compiler.perfmap"));
    EXPECT_TRUE(is_map(target.map_path(), GetParam() >= 17 ? "LWaiting;::step(J)J\n" : "LWaiting;::step\n"));

    unlink(target.socket_path().c_str());
    EXPECT_TRUE(succeeded(target.map(via_agent)));
    EXPECT_FALSE(exists("/tmp/.attach_pid" + target.jvm()));
    EXPECT_EQ(target.agent_copies(), 1);
    target.expect_unharmed();
}

/// Those that only this processor has on this JDK.
Words stubs_of_the_processor([[maybe_unused]] int version) {
#ifdef __aarch64__
    Words names{"arrayof_jlong_disjoint_arraycopy", "forward_copy_longs", "backward_copy_longs"};
    if (version >= 11) {
        names = names + Words{"indexof_linear_ll", "compare_long_string_same_encoding LL", "implEncode",
                              "atomic entry points"};
    }
    return names + (version >= 17 ? Words{"libmSin"} : Words{}) +
           (version >= 21 ? Words{"Cont thaw return barrier"} : Words{});
#else
    return {"jlong_disjoint_arraycopy", "libmSin"};
#endif
}

TEST_P(MapOnEveryJdk, GivesStubsTheSameNames) {
    Target target{{}, {}, jdk()};
    const Words names =
        stubs_of_the_processor(GetParam()) + Words{"call_stub",         "Interpreter",
                                                   "jbyte_arraycopy",   "forward exception",
                                                   "_new_array_Java",   "slow_subtype_check Runtime1 stub",
                                                   "ic_miss_stub",      "resolve_static_call",
                                                   "SafepointBlob",     "StackOverflowError throw_exception",
                                                   "DeoptimizationBlob"};
    for (const std::string via : {"memory", "follow"}) {
        ASSERT_TRUE(succeeded(target.map({via == "memory" ? "--via=memory" : "--follow"})));
        for (const std::string& name : names) {
            EXPECT_TRUE(is_map(target.map_path(), " " + name + "\n")) << via;
        }
    }
}

TEST(MapUsage, NamesWhatIsWrong) {
    EXPECT_TRUE(failed(launch({}), "No pid was given", 2));
    EXPECT_TRUE(failed(launch({"0"}), "'0' is not a pid", 2));
    EXPECT_TRUE(failed(launch({"--", "-1"}), "'-1' is not a pid", 2));
    EXPECT_TRUE(failed(launch({"99999999999"}), "is not a pid", 2));
    EXPECT_TRUE(failed(launch({"4194305"}), "There is no process 4194305"));
    EXPECT_TRUE(failed(launch({"4194305", "4194306"}), "Name one JVM", 2));
    EXPECT_TRUE(failed(launch({"4194305", "--via=magic"}), "auto, agent, memory or jcmd", 2));
    EXPECT_TRUE(failed(launch({"4194305", "--timeout=0"}), "--timeout cannot take '0'", 2));
    EXPECT_TRUE(failed(launch({"4194305", "--timeout=nan"}), "--timeout cannot take 'nan'", 2));
    EXPECT_TRUE(failed(launch({"4194305", "--follow", "--via=memory"}), "Only the agent can follow", 2));
    EXPECT_TRUE(failed(launch({"4194305", "--follow", "--unfollow"}), "rule each other out", 2));
    EXPECT_TRUE(failed(run_program({built("create-java-perf-map.sh")}), "No pid was given", 2));
    EXPECT_TRUE(failed(run_program({built("create-java-perf-map.sh"), "12x"}), "'12x' is not a pid", 2));
    EXPECT_THAT(run_program({"readelf", "-l", built("perf-java-map")}).out,
                AllOf(HasSubstr("LOAD"), Not(HasSubstr("INTERP"))));
}

TEST(MapScript, TakesPerfMapAgentsArgumentsAndWarnsOfUnknownOptions) {
    Target target;
    EXPECT_TRUE(
        succeeded(run_program({open_copy() / "create-java-perf-map.sh", target.jvm(), "cleanclass,unfoldal"}),
                  "'unfoldal' is no map option"));
    EXPECT_TRUE(is_map(target.map_path(), " Waiting::step\n"));
    EXPECT_TRUE(
        succeeded(run_perf_java({"map", target.jvm(), "--options", "msig"}), "Wrote " + target.map_path()));
    EXPECT_TRUE(is_map(target.map_path(), " LWaiting;::step(J)J\n"));
}

TEST(MapTarget, RefusesAProcessThatIsNoJvmAndOneThatHasExited) {
    Background sleeper{{"sleep", "600"}};
    EXPECT_TRUE(failed(launch({sleeper.pid_text()}), "(sleep) is not a JVM"));
    EXPECT_TRUE(sleeper.is_alive());

    sleeper.child().signal(SIGKILL);
    ASSERT_TRUE(eventually([&] { return read_process_status(sleeper.pid())->has_exited; }));
    EXPECT_TRUE(failed(launch({sleeper.pid_text()}), "has exited"));
}

TEST(MapTarget, TakesAThreadIdForItsProcess) {
    Target target;
    EXPECT_TRUE(
        succeeded(launch({folder_entries(proc_path(target.jvm_pid(), "task")).at(2), "--via=agent"})));
    EXPECT_TRUE(is_map(target.map_path()));
    target.expect_unharmed();
}

TEST(MapTarget, TimesOutOnAStoppedJvmAndItsLateRequestDoesNothing) {
    Target target;
    const Words briefly{"--via=agent", "--timeout=0.3"};
    target.stop();
    EXPECT_TRUE(failed(target.map(briefly), "is stopped"));
    EXPECT_FALSE(read_process_status(target.jvm_pid())->sigquit_is_pending);
    kill(target.jvm_pid(), SIGCONT);
    EXPECT_TRUE(succeeded(target.map(via_agent)));

    target.stop();
    EXPECT_TRUE(succeeded(target.map(), "via memory"));
    EXPECT_TRUE(is_map(target.map_path()));
    unlink(target.map_path().c_str());
    EXPECT_TRUE(failed(target.map(briefly + Words{"--follow"}), "is stopped"));
    kill(target.jvm_pid(), SIGCONT);
    // The listener takes requests in order, so the late one has run once this one is answered.
    EXPECT_THAT(run_jcmd(find_jvm(target.jvm()), "VM.version", Deadline{std::chrono::seconds{90}}),
                HasSubstr("JDK"));
    EXPECT_FALSE(exists(target.map_path()));
    target.expect_unharmed();
}

TEST(MapTarget, WorksBesideADebuggerAndWithoutSharedCounters) {
    Target target{{"-agentlib:jdwp=transport=dt_socket,server=y,suspend=n,address=127.0.0.1:0",
                   "-XX:+PerfDisableSharedMem"}};
    EXPECT_TRUE(succeeded(target.map(via_agent)));
    EXPECT_TRUE(is_map(target.map_path()));
    EXPECT_EQ(find_jvm(target.jvm()).version, default_jdk().version);
    target.expect_unharmed();
}

TEST(MapTarget, RecoversFromADeadSocketAndLeftoverFiles) {
    Target target;
    const std::string dead_callback = fmt::format("/tmp/.perf-java-{:08x}.sock", target.jvm_pid());
    ASSERT_TRUE(unix_socket(target.socket_path(), bind));
    ASSERT_TRUE(unix_socket(dead_callback, bind));
    const std::string dead_part = fmt::format("/tmp/.perf-java-{:08x}.part", target.jvm_pid());
    run_program({"touch", "-d", "1 hour ago", dead_callback, dead_part});
    for (const std::string& folder : {std::string{"/tmp"}, open_copy().path()}) {
        write_file(folder + "/.attach_pid" + target.jvm(), "");
        std::ignore = chown((folder + "/.attach_pid" + target.jvm()).c_str(), 54321, 54321);
    }
    EXPECT_TRUE(succeeded(target.map(via_agent)));
    EXPECT_FALSE(exists("/tmp/.attach_pid" + target.jvm()));
    EXPECT_FALSE(exists(dead_callback) || exists(dead_part));
    target.expect_unharmed();
}

TEST(MapTarget, RecoversFromATriggerThatAnotherToolLeft) {
    Target target;
    write_file(open_copy() / (".attach_pid" + target.jvm()), "");
    EXPECT_TRUE(succeeded(target.map(via_agent)));
    target.expect_unharmed();
}

TEST(MapTarget, WorksAfterItsJdkWasRemoved) {
    const TempFolder folder;
    const Jdk moved{default_jdk().version, folder / "jdk"};
    ASSERT_TRUE(succeeded(run_program({"sh", "-ec", R"sh(cp -rs "$0" "$1"; cd "$1"
        for file in bin/java $(find . -name libjvm.so -o -name libjli.so); do cp --remove-destination "$0/$file" "$file"; done)sh",
                                       default_jdk().home, moved.home})));
    Target target{{}, {}, moved};
    run_program({"find", moved.home, "-name", "libjvm.so", "-delete"});
    ASSERT_THAT(read_file(proc_path(target.jvm_pid(), "maps")), HasSubstr("libjvm.so (deleted)"));
    // With no file there is no symbol table either.
    EXPECT_TRUE(succeeded(target.map(), "via memory"));
    EXPECT_TRUE(is_map(target.map_path(), " jint_disjoint_arraycopy\n"));
    EXPECT_TRUE(succeeded(target.map(via_agent)));
    EXPECT_TRUE(is_map(target.map_path()));
}

JDK_SUITE(MapWithAgentsRefused, 17, 25);

TEST_P(MapWithAgentsRefused, FallsBackAndSaysWhichItUsed) {
    Target target{{"-XX:-EnableDynamicAgentLoading"}, {}, jdk()};
    EXPECT_TRUE(failed(target.map(via_agent), "refuses agents"));
    EXPECT_TRUE(failed(target.map({"--follow"}), "refuses agents"));
    EXPECT_TRUE(succeeded(target.map(), "via memory"));

    // The JVM's own reply says so too.
    Jvm unaware = find_jvm(target.jvm());
    unaware.flags.dynamic_agent_loading.reset();
    EXPECT_THAT([&] { connect_agent(unaware, AttachJob::watch, Deadline{std::chrono::seconds{90}}); },
                testing::ThrowsMessage<Error>(HasSubstr("refuses agents")));
    target.expect_unharmed();
}

TEST(MapFollow, StartsAndEndsWithItsFlags) {
    Target target;
    const std::string journal = "/tmp/perf-" + target.jvm() + ".journal";
    EXPECT_TRUE(succeeded(target.map({"--unfollow", "--via=memory"}), "was not being followed"));
    EXPECT_EQ(target.agent_copies(), 0);

    EXPECT_TRUE(succeeded(target.map({"--follow"}), journal));
    EXPECT_TRUE(is_map(target.map_path()));
    EXPECT_TRUE(exists(journal));
    EXPECT_TRUE(succeeded(target.map({"--options=jitdump"}), "jit-" + target.jvm() + ".dump"));
    EXPECT_TRUE(succeeded(target.map({"--unfollow"}), "is no longer followed"));
    EXPECT_TRUE(succeeded(target.map({"--unfollow"}), "was not being followed"));
    target.expect_unharmed();
}

}  // namespace
}  // namespace perf_java::test
