#include <gmock/gmock.h>
#include <unistd.h>

#include "attach/load/agent_requests.h"
#include "attach/load/agent_session.h"
#include "jit/code_records.h"
#include "os/process_status.h"
#include "record/event_log.h"
#include "stacks/jvm_watch.h"
#include "tests/agent/fake_agent.h"

namespace perf_java::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;
using testing::ThrowsMessage;

TEST(AgentRequest, FailsWithItsCause) {
    FakeAgent refusing{Fields{}.number(5).text("The disk is full").text("Free some.").as(RecordType::error)};
    EXPECT_THAT([&] { request_map(refusing.connection(), "", 90s); },
                ThrowsMessage<Error>("The disk is full"));

    FakeAgent silent{""};
    EXPECT_THAT([&] { request_map(silent.connection(), "", 1ms); },
                ThrowsMessage<Error>(HasSubstr("did not answer")));

    FakeAgent killed{Fields{}.number(1).text("1000 10 half a map").as(RecordType::done).substr(0, 10)};
    killed.hang_up();
    EXPECT_THAT([&] { request_map(killed.connection(), "", 90s); },
                ThrowsMessage<Error>(HasSubstr("JVM ended")));
}

TEST(AgentSession, LearnsCodeThreadsAndPausesFromBytesThatComeOneByOne) {
    FakeAgent agent;
    AgentSession session{agent.connection()};
    std::string bytes =
        Fields{}.time(1s).number(7).text("a long name of a thread").as(RecordType::thread_end) +
        Fields{}.time(2s).time(3ms).as(RecordType::gc_pause);
    CodeEncoder{}.load(1s, {0x1000, 0x10, "stub"}, bytes);
    for (const char byte : bytes + tick_at(10s)) {
        agent.say({byte});
        ASSERT_TRUE(session.pump());
    }
    EXPECT_EQ(session.timeline().map_text({}), "1000 10 stub\n");
    EXPECT_EQ(session.thread_name(7), "a long name of a thread");
    EXPECT_THAT(session.take_gc_pauses(), ElementsAre(GcPause{2s, 3ms}));
    EXPECT_EQ(session.complete_until(), 9750ms);

    agent.say(tick_at(100s));
    session.pump();
    EXPECT_EQ(session.thread_name(7), "");
}

TEST(AgentSession, SaysWhatIsMissing) {
    const std::string dropped = Fields{}.number(0).number(5).as(RecordType::dropped);
    FakeAgent agent{empty_answer + dropped + dropped + Fields{}.number(1).as(RecordType::load)};
    AgentSession session{agent.connection()};
    EXPECT_FALSE(session.pump());
    EXPECT_THAT(session.take_warnings(), ElementsAre(HasSubstr("could not keep up"), HasSubstr("damaged")));
}

TEST(JvmWatch, WarnsWhenTheAgentOfARunningJvmHangsUp) {
    FakeAgent agent;
    JvmWatch watch{{.pid = getpid(), .start_ticks = read_process_status(getpid()).value().start_ticks}};
    watch.follow_running(agent.connection());
    agent.hang_up();
    watch.step();
    ProfileInfo info;
    watch.add_pauses_and_warnings(info);
    EXPECT_THAT(info.warnings,
                testing::Contains(HasSubstr("hung up, so later GC pauses are missing, and later code")));
}

std::string log_of_each_event(bool json) {
    FakeAgent agent;
    EventLog log{agent.connection(), 42, true, {.jvm = false, .json = json, .origin = 10s}};
    agent.say(
        Fields{}.time(14s).number(7).text("a \"b\"\n").as(RecordType::thread_start) +
        Fields{}.time(11s).time(1500us).as(RecordType::gc_pause) +
        Fields{}.time(12s).number(7).text("Lex/F;").as(RecordType::class_load) +
        Fields{}.time(13s).number(0xff).number(1200).text("Lex/F;").text("run").text("()V").number(2).as(
            RecordType::compilation) +
        tick_at(15s) + Fields{}.number(3).number(9).as(RecordType::dropped) + tick_at(16s));
    return log.take_lines();
}

TEST(EventLog, PrintsEventsInTheOrderOfTheirTimes) {
    EXPECT_EQ(log_of_each_event(false), R"(   1.000000      42 gc-pause     1.500 ms
   2.000000      42 class-load   ex.F
   3.000000      42 compile      ex.F.run()V, 1,200 bytes, 2 inlined
   4.000000      42 thread-start a "b"\x0a (tid 7)
   5.000000      42 dropped      9 class events
)");
}

TEST(EventLog, PrintsJsonLines) {
    EXPECT_EQ(log_of_each_event(true),
              R"({"time":1.000000,"monotonic_ns":11000000000,"pid":42,"event":"gc-pause","length_ns":1500000}
{"time":2.000000,"monotonic_ns":12000000000,"pid":42,"event":"class-load","tid":7,"class":"ex.F"}
{"time":3.000000,"monotonic_ns":13000000000,"pid":42,"event":"compile","method":"ex.F.run","signature":"()V","address":"0xff","size":1200,"inlined":2}
{"time":4.000000,"monotonic_ns":14000000000,"pid":42,"event":"thread-start","tid":7,"name":"a \"b\"\\x0a"}
{"time":5.000000,"monotonic_ns":15000000000,"pid":42,"event":"dropped","kind":"class","count":9}
)");
}

TEST(EventLog, KeepsTheLastEventsOfAJvmThatWasKilled) {
    FakeAgent agent;
    EventLog log{agent.connection(), 42, false, {}};
    agent.say(Fields{}.time(1s).time(1ms).as(RecordType::gc_pause));
    agent.hang_up();
    EXPECT_THAT(log.take_lines(), testing::ContainsRegex("jvm-attach\n.*gc-pause.*jvm-end +killed"));
    EXPECT_FALSE(log.is_open());
}

}  // namespace
}  // namespace perf_java::test
