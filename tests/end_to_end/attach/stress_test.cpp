// With PERF_JAVA_FULL_STRESS set, these run at full length.
#include <cstdlib>
#include <list>

#include "attach/load/attach.h"
#include "os/folder_entries.h"
#include "os/process_status.h"
#include "os/text.h"
#include "tests/end_to_end/attach/target.h"

namespace perf_java::test {
namespace {

int stress_rounds(int brief, int full) {
    return std::getenv("PERF_JAVA_FULL_STRESS") != nullptr ? full : brief;
}

size_t threads_named(const Target& target, std::string_view start) {
    return std::ranges::count_if(
        folder_entries(proc_path(target.jvm_pid(), "task")), [&](const std::string& tid) {
            return try_read_file(proc_path(target.jvm_pid(), "task/" + tid + "/comm"))
                .value_or("")
                .starts_with(start);
        });
}

EVERY_JDK_SUITE(AttachStress);

TEST_P(AttachStress, RightAfterTheStart) {
    const int rounds = stress_rounds(6, 100);
    for (int round = 0; round < rounds; ++round) {
        const char* counters = round % 2 == 0 ? "-XX:+UsePerfData" : "-XX:-UsePerfData";
        Background java{open_copy().java(jdk(), {counters, "Waiting"})};
        usleep(50'000 * round / (rounds - 1));
        EXPECT_TRUE(succeeded(launch({java.pid_text(), "--via=agent"}))) << "round " << round;
        java.wait_for_output("ready");
        EXPECT_TRUE(java.is_alive());
        EXPECT_THAT(java.output(), Not(HasSubstr("thread dump")));
    }
}

TEST_P(AttachStress, InARowFromTwoInstallationsWhileCodeComesAndGoes) {
    const OpenCopy second;
    Target target{{"-XX:CICompilerCount=2"}, {}, jdk(), {"Restless"}};
    const auto attach_from = [&](const OpenCopy& copy) {
        return succeeded(run_program(
            {copy / "perf-java-map", target.jvm(), "--via=agent", "--timeout=90", "--options=unfoldall"}));
    };
    const auto count_of = [&](const char* folder) {
        return folder_entries(proc_path(target.jvm_pid(), folder)).size();
    };
    ASSERT_TRUE(attach_from(second));
    const size_t descriptors = count_of("fd");
    const size_t threads = count_of("task");
    for (int round = 0; round < stress_rounds(20, 200); ++round) {
        ASSERT_TRUE(attach_from(round % 2 == 0 ? open_copy() : second)) << target.output();
        ASSERT_TRUE(is_map(target.map_path(), "Interpreter"));
    }
    // The agent's thread and socket may outlast the launcher by a moment.
    EXPECT_TRUE(eventually([&] { return count_of("fd") <= descriptors && count_of("task") <= threads + 1; }));
    // A copy of the agent makes one JVMTI environment.
    EXPECT_EQ(target.agent_copies(), 1);
    target.type("still working\n");
    target.wait_for_output("still working");
    target.expect_unharmed();
}

TEST_P(AttachStress, EightLaunchersAtOnce) {
    for (int round = 0; round < stress_rounds(2, 20); ++round) {
        Target target{{}, {}, jdk()};
        std::list<Background> launchers;
        for (int i = 0; i < 8; ++i) {
            launchers.emplace_back(Words{"sh", "-c", "read -r go; exec \"$@\"", "sh",
                                         open_copy() / "perf-java-map", target.jvm(), "--via=agent",
                                         "--timeout=90"});
        }
        for (const Background& launcher : launchers) {
            launcher.type("\n");
        }
        for (Background& launcher : launchers) {
            EXPECT_EQ(launcher.child().wait(), 0) << launcher.output();
        }
        EXPECT_TRUE(is_map(target.map_path()));
        EXPECT_EQ(threads_named(target, "Attach Listener"), 1);
        EXPECT_EQ(target.agent_copies(), 1);
        target.expect_unharmed();
    }
}

}  // namespace
}  // namespace perf_java::test
