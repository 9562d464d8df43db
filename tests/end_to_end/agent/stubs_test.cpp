#include <fmt/core.h>

#include <set>
#include <thread>

#include "attach/load/agent_connection.h"
#include "os/output_file.h"
#include "tests/end_to_end/agent/subject.h"

namespace perf_java::test {
namespace {

constexpr int batches = 20;
constexpr int calls_in_batch = 100;
constexpr size_t stub_count = size_t{batches} * calls_in_batch;

/// HotSpot makes a stub for each place in a vtable, when a compiled call there meets its second class. After
/// a line on stdin, this program makes `stub_count` of them.
std::string source_of_dispatch() {
    std::string methods;
    std::string callers;
    std::string job;
    for (int batch = 0; batch < batches; ++batch) {
        std::string calls;
        for (int call = 0; call < calls_in_batch; ++call) {
            methods += fmt::format("void m{}x{}() {{}}\n", batch, call);
            calls += fmt::format("it.m{}x{}();", batch, call);
        }
        callers += fmt::format("static void batch{}(Dispatch it) {{ {} }}\n", batch, calls);
        job += fmt::format("batch{}(it); Thread.sleep(2);", batch);
    }
    return fmt::format(R"(
        public class Dispatch {{
            {0} {1}
            static class Other extends Dispatch {{ {0} }}
            static void callAll(Dispatch it) throws Exception {{ {2} }}
            public static void main(String[] args) throws Exception {{
                Dispatch other = new Other();
                callAll(new Dispatch());
                System.out.println("ready");
                System.in.read();
                callAll(other);
                System.out.println("dispatch done");
                while (System.in.read() >= 0) {{}}
            }}
        }})",
                       methods, callers, job);
}

Words dispatch_program(const Jdk& jdk, const TempFolder& folder) {
    write_file(folder / "Dispatch.java", source_of_dispatch());
    output_of({jdk.tool("javac"), "-J-XX:TieredStopAtLevel=1", folder / "Dispatch.java"});
    return {"-Xcomp",
            "-XX:TieredStopAtLevel=1",
            "-XX:-Inline",
            "-XX:CompileCommand=quiet",
            "-XX:CompileCommand=compileonly,Dispatch::batch*",
            "-cp",
            folder.path(),
            "Dispatch"};
}

size_t vtable_stubs_in(const std::string& map) {
    return std::ranges::count(lines_of_map(map), "vtable stub", &MapLine::name);
}

/// False if the JVM has ended.
bool turn_events_on_and_off(AgentConnection& agent) {
    agent.send({.verb = Verb::subscribe, .topics = {Topic::compilations}});
    if (!agent.await_answer(patience)) {
        return false;
    }
    agent.send({.verb = Verb::subscribe});
    return agent.await_answer(patience).has_value();
}

EVERY_JDK_SUITE(NewStubs);

// An agent that turns on DynamicCodeGenerated here crashes a JVM that lacks the fix of JDK-8212155.
TEST_P(NewStubs, MayBeMadeWhileEventsAreTurnedOn) {
    const TempFolder folder;
    Subject jvm{jdk(), dispatch_program(jdk(), folder)};
    AgentConnection agent{connect_to(jvm)};
    jvm.type("\n");
    do {
        ASSERT_TRUE(turn_events_on_and_off(agent));
    } while (!contains(jvm.output(), "dispatch done"));
    EXPECT_GE(vtable_stubs_in(jvm.listed_map()), stub_count);
}

TEST_P(NewStubs, AreTheSameInMemoryAsTheJvmLists) {
    const TempFolder folder;
    Subject jvm{jdk(), dispatch_program(jdk(), folder)};
    jvm.run("dispatch");
    const auto dispatch_stubs = [](const std::string& map) {
        std::set<std::pair<uint64_t, std::string>> stubs;
        for (const MapLine& line : lines_of_map(map)) {
            if (line.name.ends_with("table stub")) {
                stubs.emplace(line.start, line.name);
            }
        }
        return stubs;
    };
    const auto listed = dispatch_stubs(jvm.listed_map());
    EXPECT_GE(listed.size(), stub_count);
    EXPECT_TRUE(eventually([&] { return dispatch_stubs(jvm.map()) == dispatch_stubs(jvm.listed_map()); }));
}

TEST_P(NewStubs, ReachTheJournalUnasked) {
    const TempFolder folder;
    Subject jvm{jdk(), dispatch_program(jdk(), folder)};
    EXPECT_LT(vtable_stubs_in(jvm.map({"--follow"})), 100);
    jvm.run("dispatch");
    EXPECT_TRUE(eventually(
        [&] { return vtable_stubs_in(journal_at(jvm.journal_path()).timeline.map_text({})) >= stub_count; }));
}

TEST_P(NewStubs, AreNeverListedInPartWhileAnotherAgentChangesItsEvents) {
    const TempFolder folder;
    Subject jvm{jdk(), dispatch_program(jdk(), folder)};
    jvm.run("dispatch");
    AgentConnection other{connect_to(jvm)};
    const std::jthread meddler{[&](const std::stop_token& stop) {
        // The pauses grow, so that a list comes to fit into one on any machine.
        for (useconds_t pause = 0; !stop.stop_requested(); pause += 200) {
            turn_events_on_and_off(other);
            usleep(pause);
        }
    }};
    const std::string library = other_version_of_agent(folder);
    for (int maps = 0; maps < 10; ++maps) {
        ASSERT_TRUE(eventually([&] { return jvm.load("", library) == 0; }));
        EXPECT_GE(vtable_stubs_in(read_file(jvm.map_path())), stub_count);
    }
}

TEST_P(NewStubs, AreInTheMapAtTheExit) {
    const TempFolder folder;
    const std::string map = output_of(
        Words{"sh", "-ec", R"("$@" </dev/null >/dev/null; cat "$0"/perf-*.map)", folder.path()} +
        java_command(jdk(), Words{agent_flag("dir=" + folder.path())} + dispatch_program(jdk(), folder)));
    EXPECT_GE(vtable_stubs_in(map), stub_count);
    EXPECT_THAT(map, Not(HasSubstr("temporary CodeBuffer")));
}

}  // namespace
}  // namespace perf_java::test
