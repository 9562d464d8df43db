#include <fmt/core.h>

#include <map>
#include <set>

#include "attach/load/agent_listener.h"
#include "formats/read_profiles.h"
#include "profile/spelling.h"
#include "record/samplers/agent/agent_events.h"
#include "tests/end_to_end/agent/subject.h"

namespace perf_java::test {
namespace {

/// HOLD_MILLIS in Locks.java. A thread shows as waiting a little before the agent learns of it.
constexpr double least_held_wait = 0.9 * 200e6;
const std::string reentrant_lock = "java.util.concurrent.locks.ReentrantLock";
const std::string stuck_thread = "stuck on a lock for good";

/// `perf-java record`, from the moment at which it records.
class RunningRecord {
public:
    RunningRecord(pid_t jvm, const Words& flags, const Words& program = {built("perf-java")})
        : command_{program + Words{"record", std::to_string(jvm), "-o", "-", "--format=pprof"} + flags,
                   {.fds = {{1, out_.get()}}}} {
        command_.wait_for_output("Recording");
    }

    Child& child() { return command_.child(); }

    Profile finish() {
        child().signal(SIGINT);
        EXPECT_EQ(child().wait(), 0) << command_.output();
        Profile profile = read_profiles({fmt::format("/proc/self/fd/{}", out_.get())});
        spell(profile, {});
        return profile;
    }

private:
    Fd out_ = memory_file();
    Background command_;
};

Profile locks_during(Subject& jvm, const Words& jobs) {
    RunningRecord record{jvm.pid(), {"-e", "lock"}};
    for (const std::string& job : jobs) {
        jvm.run(job);
    }
    Profile profile = record.finish();
    EXPECT_THAT(profile.info.warnings, testing::IsEmpty());
    EXPECT_EQ(profile.info.lost_samples, 0);
    return profile;
}

std::string stack_text(const Profile& profile, const Sample& sample) {
    std::string text;
    for (const FrameId frame : profile.frames_of(sample.stack)) {
        text += ';' + std::string{profile.name(frame)};
    }
    return text;
}

struct LockTotals {
    double delay = 0;
    double contentions = 0;
};

/// Of the threads of that name, at the locks of that class or, if it ends with a dot, of that package.
LockTotals lock_totals(const Profile& profile, const std::string& thread, const std::string& lock) {
    LockTotals totals;
    for (size_t i = 0; i < profile.samples().size(); ++i) {
        const Sample& sample = profile.samples()[i];
        const std::string_view leaf = profile.name(profile.frames_of(sample.stack).back());
        if (profile.text(profile.threads()[sample.thread].name) == thread &&
            (lock.ends_with('.') ? leaf.starts_with(lock) : leaf == lock)) {
            totals.delay += profile.values(i)[0];
            totals.contentions += profile.values(i)[1];
        }
    }
    return totals;
}

double last_number_after(const std::string& text, const std::string& words) {
    return std::stod(text.substr(text.rfind(words) + words.size()));
}

/// For a profile with one run of the job "each", which must be the last in `output`.
void expect_each_wait(const Profile& profile, const std::string& output) {
    const std::map<std::string, std::string> locks{
        {"monitor", "Locks$Gate"},
        {"reentrant", reentrant_lock},
        {"fair", reentrant_lock},
        {"semaphore", "java.util.concurrent.Semaphore"},
        {"own", "Locks$Turnstile"},
        {"reader", "java.util.concurrent.locks.ReentrantReadWriteLock"},
        {"writer", "java.util.concurrent.locks.ReentrantReadWriteLock"},
        {"stamped-reader", "java.util.concurrent.locks.StampedLock"},
        {"stamped-writer", "java.util.concurrent.locks.StampedLock"},
    };
    for (const auto& [thread, lock] : locks) {
        const LockTotals totals = lock_totals(profile, thread, lock);
        const double measured = last_number_after(output, "[" + thread + "] waited ");
        EXPECT_GE(totals.delay, least_held_wait) << thread;
        EXPECT_LE(totals.delay, measured) << thread;
        EXPECT_EQ(totals.contentions, 1) << thread;
        testing::Test::RecordProperty(thread, std::to_string(totals.delay / measured));
    }
}

/// A thread that waits for the compiler would take that for a part of its wait for a lock. Before JDK 24 a
/// virtual thread that waits for a monitor keeps its carrier.
const Words locks_program{"-XX:+BackgroundCompilation", "-Djdk.virtualThreadScheduler.parallelism=4",
                          "Locks"};

void expect_every_kind(const Jdk& jdk, const std::string& threads) {
    Subject jvm{jdk, locks_program};
    const Profile profile = locks_during(
        jvm, {"stick" + threads, "each" + threads, "idle" + threads, "wake" + threads, "timeout" + threads});
    expect_each_wait(profile, jvm.output());
    EXPECT_EQ(lock_totals(profile, "idle", "java.util.concurrent.").delay, 0);

    const LockTotals woken = lock_totals(profile, "woken", "java.util.concurrent.");
    EXPECT_EQ(woken.contentions, 3);
    EXPECT_EQ(lock_totals(profile, "impatient", reentrant_lock).contentions, 3);

    // It has waited through all the other jobs.
    const LockTotals stuck = lock_totals(profile, stuck_thread, reentrant_lock);
    EXPECT_GE(stuck.delay, 4 * least_held_wait);
    EXPECT_EQ(stuck.contentions, 1);
}

EVERY_RELEASE_SUITE(LockWaits);

TEST_P(LockWaits, OfEveryKindCountOnceAndIdleThreadsDoNot) {
    expect_every_kind(jdk(), "");
}

JDK_SUITE(LockWaitsFromBefore, 8, 17, 27);

TEST_P(LockWaitsFromBefore, CountFromTheStartAndForNoLongerThanTheyLast) {
    Subject jvm{jdk(), locks_program};
    jvm.run("stick");
    jvm.run("queue");
    const std::chrono::nanoseconds before = monotonic_now();
    RunningRecord first{jvm.pid(), {"-e", "lock"}};
    jvm.run("stick");
    RunningRecord second{jvm.pid(), {"-e", "lock"}};
    jvm.run("pause");
    const Profile later = second.finish();
    jvm.run("serve");
    const auto longest_queued = static_cast<double>((monotonic_now() - before).count());
    jvm.run("pause");
    const Profile earlier = first.finish();

    for (const Profile* profile : {&earlier, &later}) {
        const auto duration = static_cast<double>(profile->info.duration.count());
        EXPECT_THAT(lock_totals(*profile, stuck_thread, reentrant_lock).delay,
                    testing::AllOf(testing::Ge(2 * least_held_wait), testing::Le(2 * duration)));
        for (const char* lock : {"(unknown monitor)", "java.util.concurrent.Semaphore"}) {
            EXPECT_THAT(lock_totals(*profile, "queued", lock).delay,
                        testing::AllOf(testing::Ge(least_held_wait), testing::Le(longest_queued)))
                << lock;
        }
        EXPECT_EQ(lock_totals(*profile, "notified", "(unknown monitor)").delay, 0);
    }
    EXPECT_EQ(lock_totals(earlier, stuck_thread, reentrant_lock).contentions, 1);
    EXPECT_EQ(lock_totals(later, stuck_thread, reentrant_lock).contentions, 0);
}

TEST(LockRecordings, EachHaveAllOfAPileUpFromBefore) {
    Subject jvm{default_jdk(), locks_program};
    jvm.run("pile");
    RunningRecord first{jvm.pid(), {"-e", "lock"}};
    RunningRecord second{jvm.pid(), {"-e", "lock"}};
    for (int pause = 0; pause < 5; ++pause) {
        jvm.run("pause");
    }
    for (RunningRecord* record : {&second, &first}) {
        const Profile profile = record->finish();
        const double waiting = lock_totals(profile, "piled up", reentrant_lock).delay /
                               static_cast<double>(profile.info.duration.count());
        // Taking up the waits is a part of the duration.
        EXPECT_THAT(waiting, testing::AllOf(testing::Gt(0.6 * 1500), testing::Le(1500)));
    }
}

JDK_SUITE(LockWaitsOfVirtualThreads, 21, 25, 28);

TEST_P(LockWaitsOfVirtualThreads, OfEveryKindCountOnceAndIdleThreadsDoNot) {
    expect_every_kind(jdk(), " virtual");
}

JDK_SUITE(LockWaitsInAFlood, 8, 25);

// The waits that are kept are spread evenly over each thread's, so chance moves a sum by 1 or 2%.
TEST_P(LockWaitsInAFlood, AddUpAndOneThatNeverEndsIsNotMissed) {
    for (const std::string& job : GetParam() < 21 ? Words{"flood"} : Words{"flood", "flood virtual"}) {
        Subject jvm{jdk(), locks_program};
        const Profile profile = locks_during(jvm, {job});
        const std::string output = jvm.output();
        const LockTotals fair = lock_totals(profile, "flood", reentrant_lock);
        EXPECT_NEAR(fair.delay / last_number_after(output, "[fair] waited "), 1, 0.1) << job;
        EXPECT_NEAR(fair.contentions / last_number_after(output, " in turns "), 1, 0.15) << job;
        RecordProperty(job, std::to_string(fair.delay / last_number_after(output, "[fair] waited ")));
        if (const double waited = last_number_after(output, "[monitor] waited "); waited > 0) {
            EXPECT_NEAR(lock_totals(profile, "flood", "Locks$Gate").delay / waited, 1, 0.1);
        }
        EXPECT_GE(lock_totals(profile, stuck_thread, reentrant_lock).delay, least_held_wait) << job;
    }
}

TEST(LockRecordings, OverlapAndOutliveOneThatIsKilled) {
    Subject jvm{default_jdk(), locks_program};
    RunningRecord killed{jvm.pid(), {"-e", "lock"}};
    RunningRecord first{jvm.pid(), {"-e", "lock"}};
    RunningRecord second{jvm.pid(), {"-e", "lock"}};
    killed.child().signal(SIGKILL);
    jvm.run("each");
    expect_each_wait(first.finish(), jvm.output());
    expect_each_wait(second.finish(), jvm.output());
}

TEST(LockRecordings, GiveParkBackEvenIfKilled) {
    NEED_JDK(17);
    const TempFolder folder;
    Subject jvm{*find_jdk(17), Words{"-Xlog:jni+resolve=debug:" + folder / "log"} + locks_program};
    const auto bindings = [&] {
        const std::string output = read_file(folder / "log");
        return std::ranges::count_if(split(output, "\n"), [](std::string_view line) {
            return line.ends_with("Registering JNI native method jdk.internal.misc.Unsafe.park]");
        });
    };
    const auto before = bindings();
    RunningRecord killed{jvm.pid(), {"-e", "lock"}};
    EXPECT_EQ(bindings(), before + 1);
    killed.child().signal(SIGKILL);
    ASSERT_TRUE(jvm.agent_goes_idle());
    EXPECT_EQ(bindings(), before + 2);
    jvm.run("each");
}

/// A copy of our agent that takes itself for another stands in for another profiler.
TEST(LockRecordings, ShareTheHookWithAnotherProfilerWhicheverLeavesFirst) {
    const TempFolder folder;
    Subject jvm{default_jdk(), locks_program};
    jvm.listed_map();
    const std::string other = other_version_of_agent(folder);
    const auto start_other = [&] {
        AgentListener listener;
        const std::string flag = listener.tool_option();
        const size_t socket = flag.find("connect=");
        EXPECT_EQ(jvm.load(flag.substr(socket, flag.find('"', socket) - socket), other), 0);
        return record_agent_events(listener.accept(patience).value().connection, {jvm.pid()},
                                   {.event = "lock"});
    };
    const auto stuck_count = [](const Profile& profile) {
        spell(profile, {});
        return lock_totals(profile, stuck_thread, reentrant_lock).contentions;
    };

    auto earlier = start_other();
    RunningRecord ours{jvm.pid(), {"-e", "lock"}};
    jvm.run("stick");
    EXPECT_EQ(stuck_count(earlier->finish()), 1);
    jvm.run("stick");
    auto later = start_other();
    jvm.run("stick");
    EXPECT_EQ(stuck_count(ours.finish()), 3);
    jvm.run("stick");
    EXPECT_EQ(stuck_count(later->finish()), 2);
}

void expect_no_hook_in_wall_profile(const std::string& sampler) {
    SCOPED_TRACE(sampler);
    Subject jvm{default_jdk(), locks_program};
    jvm.run("stick");
    RunningRecord locks{jvm.pid(), {"-e", "lock"}};
    RunningRecord wall{jvm.pid(), {"-e", "wall", "--sampler", sampler}};
    jvm.run("stick");
    const Profile profile = wall.finish();
    EXPECT_EQ(lock_totals(locks.finish(), stuck_thread, reentrant_lock).contentions, 1);

    // One thread parked before the hook was there, and one through it.
    std::map<ThreadId, std::map<std::string, uint64_t>> stacks;
    for (size_t i = 0; i < profile.samples().size(); ++i) {
        const Sample& sample = profile.samples()[i];
        if (const std::string stack = stack_text(profile, sample);
            profile.text(profile.threads()[sample.thread].name) == stuck_thread &&
            contains(stack, ";Parker::park")) {
            stacks[sample.thread][stack.substr(0, stack.find(";Parker::park"))] += profile.weight(i);
        }
    }
    ASSERT_EQ(stacks.size(), 2);
    EXPECT_EQ(stacks.begin()->second.begin()->first, stacks.rbegin()->second.begin()->first);
    EXPECT_THAT(
        stacks.rbegin()->second.begin()->first,
        testing::AllOf(HasSubstr("java.lang.Thread.run;"), testing::EndsWith("Unsafe.park;Unsafe_Park")));
}

TEST(LockRecordings, LeaveNoFrameInAWallProfile) {
    expect_no_hook_in_wall_profile("auto");
    expect_no_hook_in_wall_profile("timer");
}

TEST(LockRecordings, LeaveNoFrameBelowParkInACpuProfile) {
    Subject jvm{default_jdk(), locks_program};
    RunningRecord locks{jvm.pid(), {"-e", "lock"}};
    const Folded stacks = jvm.record_folded({"-F", "999"}, "park");
    EXPECT_GT(stacks.count("Locks.parkWithAPermit;"), 0);
    const auto in_park_with = [&](std::string_view part) {
        return stacks.count_if([&](const std::string& stack) {
            return contains(stack, "Unsafe.park;") && contains(stack, part);
        });
    };
    EXPECT_EQ(in_park_with("perf_java"), 0);
    // The kernel may be moving a page of the stack, which cuts a few samples in a row.
    EXPECT_LE(in_park_with("[truncated]"), 0.02 * stacks.count("Unsafe.park;"));
}

TEST(LockRecordings, NeedNoRights) {
    NEED_ROOT("It takes root to become another user.");
    const OpenCopy copy;
    Background jvm{as_user(54321, 54321) + copy.java(default_jdk(), locks_program)};
    jvm.wait_for_output("ready");
    RunningRecord record{jvm.pid(), {"-e", "lock"}, as_user(54321, 54321) + Words{copy / "perf-java"}};
    jvm.type("each\n");
    jvm.wait_for_output("each done");
    expect_each_wait(record.finish(), jvm.output());
}

using ThreadFields = std::tuple<int32_t, int64_t, bool>;

std::set<ThreadFields> stuck_threads_of(const Profile& profile) {
    std::set<ThreadFields> threads;
    for (const Sample& sample : profile.samples()) {
        if (const Thread& thread = profile.threads()[sample.thread];
            profile.text(thread.name) == stuck_thread) {
            threads.emplace(thread.pid, thread.tid, thread.is_virtual);
        }
    }
    return threads;
}

TEST(ThreadsOfTheAgentsEvents, AreThoseOfASamplerInAPidNamespaceAndIfVirtual) {
    NEED_ROOT("It takes root to make a pid namespace.");
    NEED_JDK(25);
    const OpenCopy copy;
    Background container{unshared({"--pid", "--mount", "--mount-proc"}, own_tmp()) +
                         copy.java(*find_jdk(25), locks_program)};
    container.wait_for_output("ready");
    const pid_t jvm = innermost_process(container.pid());
    RunningRecord locks{jvm, {"-e", "lock"}};
    RunningRecord allocations{jvm, {"-e", "alloc", "--interval=1k"}};
    container.type("stick\nstick virtual\n");
    container.wait_for_output("stick virtual done");
    const auto java_id = static_cast<int64_t>(last_number_after(container.output(), "stuck is "));

    std::set<ThreadFields> sampled;
    // A look at the virtual threads is given up if a collection gets in its way.
    ASSERT_TRUE(eventually([&] {
        sampled = stuck_threads_of(RunningRecord{jvm, {"-e", "wall"}}.finish());
        return sampled.size() == 2;
    }));
    EXPECT_THAT(sampled, testing::Contains(ThreadFields{jvm, java_id, true}));
    EXPECT_EQ(stuck_threads_of(locks.finish()), sampled);
    EXPECT_EQ(stuck_threads_of(allocations.finish()), sampled);
}

}  // namespace
}  // namespace perf_java::test
