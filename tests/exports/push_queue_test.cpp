#include "record/push_queue.h"

#include <gmock/gmock.h>

#include "record/push_ending.h"
#include "tests/exports/mock_pyroscope.h"
#include "tests/exports/pushed_profiles.h"

namespace perf_java::test {
namespace {

using testing::ElementsAre;
using testing::HasSubstr;

/// A queue on a clock of the test's own.
class PushTurns : public testing::Test {
protected:
    void SetUp() override { testing::internal::CaptureStderr(); }
    void TearDown() override { testing::internal::GetCapturedStderr(); }

    static std::vector<std::string> take_messages() {
        const std::string text = testing::internal::GetCapturedStderr();
        testing::internal::CaptureStderr();
        const std::vector<std::string_view> lines = split(text, "\n");
        return {lines.begin(), lines.end()};
    }

    void add(const PushLane& lane, const std::string& name, size_t bytes = 0) {
        queue.add(lane, {{"", std::string(bytes, 'x'), name, "5 samples of cpu", 1h}}, now);
    }

    /// Has `server` answer each request at once, for that long. Gives the names of those that it took.
    std::vector<std::string> run(std::chrono::nanoseconds length,
                                 const std::function<PushOutcome(const PushRequest&)>& server) {
        std::vector<std::string> taken;
        for (const auto end = now + length; now < end && !queue.is_empty(); now += 250ms) {
            while (const std::optional<PushQueue::Turn> turn = queue.next(now)) {
                const PushOutcome outcome = server(*turn->request);
                ++tries;
                if (outcome.failure.empty()) {
                    taken.push_back(turn->request->description);
                }
                queue.settle(turn->lane, outcome, now);
            }
        }
        return taken;
    }

    /// For how long the server thinks about a JVM's request, and what it then says. Curl waits for a minute.
    using SlowServer = std::function<std::pair<std::chrono::nanoseconds, PushOutcome>(pid_t)>;

    /// Does for that long what Pusher's thread does.
    void run_slowly(std::chrono::nanoseconds length, const SlowServer& server) {
        for (const auto end = now + length; now < end; now += 250ms) {
            std::erase_if(open, [&](const auto& one) {
                const auto& [time, outcome] = one.second;
                if (time <= now) {
                    delivered[one.first.pid] += outcome.failure.empty() ? 1 : 0;
                    queue.settle(one.first, outcome, now);
                }
                return time <= now;
            });
            for (const PushLane& lane : queue.shed_overdue(now)) {
                EXPECT_EQ(open.erase(lane), 1);
            }
            while (const std::optional<PushQueue::Turn> turn = queue.next(now)) {
                const auto [time, outcome] = server(turn->lane.pid);
                EXPECT_TRUE(open.try_emplace(turn->lane, now + time, outcome).second);
            }
            most_open = std::max(most_open, open.size());
        }
    }

    /// Does what Pusher::finish does. Gives the reason for giving up, if there was one.
    std::string finish(const SlowServer& server, const StopRequestTimes& signals = {}) {
        const PushEnding ending{.start = now, .patience = 10s};
        for (queue.hurry(now); !queue.is_empty(); run_slowly(250ms, server)) {
            if (const auto why = ending.reason_to_give_up(queue.last_success(), signals, now)) {
                return *why;
            }
        }
        return "";
    }

    void add_parts(pid_t pid, size_t count) {
        queue.add({pid, "cpu"}, std::vector<PushRequest>(count, {.shelf_life = 1h}), now);
    }

    void add_four_events(pid_t first, pid_t last) {
        for (pid_t pid = first; pid <= last; ++pid) {
            for (const char* event : {"cpu", "wall", "offcpu", "alloc"}) {
                add({pid, event}, event);
            }
        }
    }

    static SlowServer::result_type takes_a_second(pid_t /*pid*/) { return {1s, {}}; }
    static SlowServer::result_type hangs(pid_t /*pid*/) { return {1min, {"no answer in time", 8}}; }
    static SlowServer::result_type answers_only_999(pid_t pid) {
        return pid == 999 ? SlowServer::result_type{} : hangs(pid);
    }

    /// The pids of all that can start now.
    std::vector<pid_t> start_all() {
        std::vector<pid_t> pids;
        while (const std::optional<PushQueue::Turn> turn = queue.next(now)) {
            pids.push_back(turn->lane.pid);
        }
        return pids;
    }

    static PushOutcome takes_all(const PushRequest& /*request*/) { return {}; }
    static PushOutcome is_away(const PushRequest& /*request*/) { return {"no connection"}; }

    PushQueue queue{"URL", 1 << 20, 1s, 3s};
    std::chrono::nanoseconds now = 1'700'000'010s;
    int tries = 0;
    std::map<PushLane, SlowServer::result_type> open;
    size_t most_open = 0;
    std::map<pid_t, int> delivered;
};

TEST_F(PushTurns, LetOtherJvmsAndTracksPassOneThatIsRefusedAndThenGiveItUp) {
    add({1, "cpu"}, "refused");
    add({1, "cpu"}, "later");
    add({1, "wall"}, "other track");
    add({2, "cpu"}, "other JVM");
    const auto server = [](const PushRequest& request) {
        return request.description == "refused" ? PushOutcome{"HTTP 429", 8} : PushOutcome{};
    };
    EXPECT_THAT(run(1ms, server), ElementsAre("other track", "other JVM"));
    EXPECT_THAT(run(2min, server), ElementsAre());
    EXPECT_THAT(run(5s, server), ElementsAre("later"));
    EXPECT_EQ(tries, 8 + 3);
    queue.close("it is over");
    EXPECT_THAT(take_messages(), ElementsAre(HasSubstr("HTTP 429. Trying again."),
                                             HasSubstr("Dropped refused without pushing it: HTTP 429, in 8 "
                                                       "tries. It had 5 samples of cpu in JVM 1."),
                                             HasSubstr("works again"), HasSubstr("Pushed 3 of 4 profiles")));
}

TEST_F(PushTurns, GoRoundTheLanes) {
    for (const char* name : {"a1", "a2", "a3"}) {
        add({1, "cpu"}, name);
    }
    add({2, "cpu"}, "b1");
    now += 1ms;
    EXPECT_THAT(run(1s, takes_all), ElementsAre("a1", "b1", "a2", "a3"));
}

TEST_F(PushTurns, LeaveHalfTheConnectionsBesideAJvmWhoseRequestsHang) {
    for (const char* event : {"cpu", "wall", "alloc", "lock", "exception", "calls"}) {
        add({1, event}, event);
    }
    EXPECT_THAT(start_all(), ElementsAre(1, 1, 1, 1));
    for (pid_t pid = 2; pid < 300; ++pid) {
        add({pid, "cpu"}, "other");
    }
    EXPECT_THAT(start_all(), ElementsAre(2, 3, 4, 5));
}

TEST_F(PushTurns, LeaveHalfTheConnectionsBesideRetriesThatHang) {
    for (pid_t pid = 1; pid <= 20; ++pid) {
        add({pid, "cpu"}, "failing");
    }
    run(1ms, is_away);
    size_t retrying = 0;
    for (int second = 0; second < 20; ++second) {
        now += 1s;
        retrying += start_all().size();
    }
    EXPECT_EQ(retrying, PushQueue::max_sending / 2);
    add({99, "cpu"}, "new");
    EXPECT_THAT(start_all(), ElementsAre(99));
}

TEST_F(PushTurns, PassJvmsWhoseRequestsHangAndSayThatTheServerDidNotAnswer) {
    add_four_events(1, 2);
    run_slowly(1s, answers_only_999);
    add_four_events(999, 999);
    run_slowly(3s, answers_only_999);
    EXPECT_EQ(delivered[999], 4);
    EXPECT_THAT(take_messages(), ElementsAre(HasSubstr("the server did not answer in 3 s")));
    queue.close("it is over");
    EXPECT_THAT(take_messages(),
                testing::Contains(HasSubstr("; the server did not answer. It had")).Times(8));
}

TEST_F(PushTurns, TryEachJvmBeforeMoreOfThoseThatHaveNoAnswer) {
    add_four_events(1, 7);
    add_four_events(999, 999);
    run_slowly(2s, answers_only_999);
    EXPECT_EQ(delivered[999], 4);
}

TEST_F(PushTurns, KeepFewRequestsOpenWhenHundredsHangAndHoldUpNoOtherJvm) {
    add_four_events(1, 100);
    run_slowly(5min, hangs);
    add_four_events(999, 999);
    run_slowly(1s, answers_only_999);
    EXPECT_EQ(delivered[999], 4);

    add({999, "cpu"}, "meets the rate limit");
    run_slowly(500ms, [](pid_t pid) {
        return pid == 999 ? SlowServer::result_type{0s, {"HTTP 429", 8}} : hangs(pid);
    });
    run_slowly(2s, answers_only_999);
    EXPECT_EQ(delivered[999], 5);

    add({999, "cpu"}, "is slow");
    run_slowly(9s, [](pid_t pid) { return pid == 999 ? SlowServer::result_type{8s, {}} : hangs(pid); });
    EXPECT_EQ(delivered[999], 6);
    EXPECT_EQ(most_open, PushQueue::max_sending + PushQueue::max_overdue);
}

TEST_F(PushTurns, GetAllThroughAServerThatIsSlowForEveryone) {
    add_four_events(1, 20);
    run_slowly(10min, [](pid_t) { return SlowServer::result_type{50s, {}}; });
    EXPECT_TRUE(queue.is_empty());
    EXPECT_FALSE(queue.has_dropped());
    EXPECT_THAT(take_messages(), ElementsAre(HasSubstr("did not answer"), HasSubstr("works again")));
}

TEST_F(PushTurns, GoOnAfterTheRecordingUntilNothingGetsThrough) {
    add_parts(1, 1);
    add_parts(999, 40);
    const auto start = now;
    EXPECT_THAT(finish([](pid_t pid) { return pid == 999 ? takes_a_second(pid) : hangs(pid); }),
                HasSubstr("nothing got through for 10 s"));
    EXPECT_EQ(delivered[999], 40);
    EXPECT_EQ(now - start, 50s);
}

TEST_F(PushTurns, DoNotPauseThroughTheEndOfTheSending) {
    add_parts(1, 1);
    add_parts(999, 33);
    EXPECT_EQ(finish([&](pid_t pid) {
                  return pid == 999 || delivered[999] == 33 ? takes_a_second(pid)
                                                            : SlowServer::result_type{0s, {"HTTP 503"}};
              }),
              "");
}

TEST_F(PushTurns, OutlastTheCtrlCThatEndedTheRecording) {
    add_parts(1, 40);
    EXPECT_EQ(finish(takes_a_second, {.last = now - 1s}), "");
}

TEST_F(PushTurns, EndBeforeAPodIsKilled) {
    add_parts(1, 40);
    const auto sigterm = now - 4s;
    EXPECT_EQ(finish(takes_a_second, {.last = sigterm, .first_sigterm = sigterm}),
              "25 s have passed since SIGTERM");
    EXPECT_EQ(now, sigterm + 25s);
}

TEST(PushEnding, ComesAtOnceWithAnySignalButTheFirstSigterm) {
    const PushEnding ending{.start = 100s, .patience = 10s};
    EXPECT_EQ(ending.reason_to_give_up({}, {.last = 101s}, 101s), "a signal ended the sending");
    EXPECT_EQ(ending.reason_to_give_up({}, {.last = 101s, .first_sigterm = 101s}, 101s), std::nullopt);
    EXPECT_EQ(ending.reason_to_give_up({}, {.last = 104s, .first_sigterm = 101s}, 104s),
              "a signal ended the sending");
}

TEST_F(PushTurns, OutlastAServerThatIsAwayWithoutPressingIt) {
    for (pid_t pid = 1; pid <= 300; ++pid) {
        add({pid, "cpu"}, "profile");
    }
    run(3min, is_away);
    EXPECT_LE(tries, 300 + 3 * 60 * 4);
    EXPECT_EQ(run(61s, takes_all).size(), 300);
    EXPECT_THAT(take_messages(), ElementsAre(HasSubstr("no connection"), HasSubstr("works again")));
}

TEST_F(PushTurns, GiveUpWhatIsTooOldForTheServer) {
    add({1, "cpu"}, "old");
    run(59min, is_away);
    add({1, "cpu"}, "new");
    run(2min, is_away);
    EXPECT_THAT(run(61s, takes_all), ElementsAre("new"));
    EXPECT_THAT(take_messages(),
                testing::Contains(HasSubstr("Dropped old without pushing it: it is an hour old")));
}

TEST_F(PushTurns, MakeRoomInTheLaneThatHoldsMost) {
    add({1, "cpu"}, "small", 1'000);
    for (const char* name : {"large 1", "large 2", "large 3"}) {
        add({2, "cpu"}, name, 400'000);
    }
    EXPECT_THAT(run(1s, takes_all), ElementsAre("small", "large 2", "large 3"));
    EXPECT_THAT(take_messages(), ElementsAre(HasSubstr("large 1 without pushing it: the spool is full")));
}

TEST_F(PushTurns, CountAProfileOnceWhenSeveralPartsAreDropped) {
    queue.add({1, "cpu"}, std::vector<PushRequest>(3, {.shelf_life = 1h}), now);
    add({2, "cpu"}, "whole");
    run(1s, [](const PushRequest& request) {
        return request.description.empty() ? PushOutcome{"HTTP 422", 1} : PushOutcome{};
    });
    queue.close("it is over");
    EXPECT_THAT(take_messages().back(), HasSubstr("Pushed 1 of 2 profiles"));
}

TEST_F(PushTurns, GetAllOfHundredsOfJvmsThroughTheServersRateWithinAPeriod) {
    PushRequests maker;
    MockPyroscope server;
    const Profile usual = wide_profile(10, 2'000);
    const Profile large = wide_profile(1'200, 2'000);
    for (pid_t pid = 1; pid <= 200; ++pid) {
        queue.add({pid, "cpu"}, maker.of(pid == 100 ? large : usual, {{"service_name", "shop"}}), now);
    }
    run(15s, [&](const PushRequest& request) {
        return server.ingest(request.query, request.body, now) == 200 ? PushOutcome{}
                                                                      : PushOutcome{"HTTP 429", 8};
    });
    EXPECT_TRUE(queue.is_empty());
    EXPECT_EQ(server.totals["shop"][samples_type], large.total() + 199 * usual.total());
    EXPECT_EQ(server.silent_losses, 0);
    EXPECT_THAT(take_messages(), testing::Contains(HasSubstr("HTTP 429")));
}

}  // namespace
}  // namespace perf_java::test
