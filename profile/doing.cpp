// The scheduler says only that a thread waits. Why it does is read from its stack, from the root down:
//
//     Thread.run > ThreadPoolExecutor.getTask > LinkedBlockingQueue.take     idle: a pool's own wait
//     Thread.run > Poller.run > Selector.select                              idle: its top loop waits
//     ... > Shop.audit > ReentrantLock.lock                                  blocked
//     ... > Shop.tax > Socket.read                                           waiting
//
// Idle time is hidden from the user, so whatever is in doubt counts as waiting.
#include "profile/doing.h"

#include <algorithm>

#include "os/text.h"
#include "profile/code_origin.h"
#include "profile/events.h"

namespace perf_java {
namespace {

/// What a frame, or any frame of a stack, says about a wait.
enum Clue : uint16_t {
    /// Nothing under it is work.
    awaits_work = 1,
    /// What is under it is a task, and not the thread's own loop.
    runs_task = 2,
    takes_lock = 4,
    /// It gives up its lock, and waits to be told.
    awaits_signal = 8,
    /// The last frame outside the JDK has called it directly, as a loop does between its rounds.
    pauses = 16,
    /// It waits for whatever comes next, and not for one answer.
    selects = 32,
    sleeps = 64,
    in_jvm = 128,
    in_application = 256,
    is_incomplete = 512,
};
/// These tell of the innermost call into the JDK, so a frame of the application clears them.
constexpr uint16_t clues_of_the_last_call = awaits_work | takes_lock | awaits_signal | pauses | selects;

constexpr std::string_view waits_for_work[] = {"ThreadPoolExecutor.getTask",
                                               "ForkJoinPool.awaitWork",
                                               "ThreadPool.idleJobPoll",
                                               "$Runner.idleJobPoll",
                                               "$ReservedThread.reservedWait",
                                               "$ReservedThread.waitForTask",
                                               "EventExecutor.takeTask",
                                               "$Worker.waitForNextTick",
                                               "CoroutineScheduler$Worker.park",
                                               "$PoolThreadNode.park",
                                               "StandardServer.await",
                                               "ServerSocket.accept",
                                               "ServerSocketChannelImpl.accept",
                                               "ReferenceQueue.remove",
                                               "EventLoop.select",
                                               "EventLoop.epollWait",
                                               "IoHandler.select",
                                               "IoHandler.epollWait"};
constexpr std::string_view task_runners[] = {"Executor.runWorker",  "FutureTask.run",
                                             "ForkJoinTask.doExec", "VirtualThread.run",
                                             "Continuation.enter",  "TimerThread.mainLoop"};
constexpr std::string_view lock_takers[] = {
    "Lock.lock",    "Lock.tryLock",         "Semaphore.acquire",      "Semaphore.tryAcquire",
    "StampedLock.", "Synchronizer.acquire", "Synchronizer.tryAcquire"};
constexpr std::string_view signal_waits[] = {"ConditionObject.await", "CountDownLatch.await",
                                             "lang.Object.wait"};
constexpr std::string_view loop_pauses[] = {
    "Thread.sleep",         "TimeUnit.sleep",    "LockSupport.park",
    "lang.Object.wait",     "Thread.join",       "ConditionObject.await",
    "CountDownLatch.await", ".awaitTermination", "Queue.take",
    "Queue.poll",           "Deque.take",        "Deque.poll"};
constexpr std::string_view selections[] = {"SelectorImpl.select", "WatchService.take", "Native.epollWait"};
/// The launcher's first thread only waits for the JVM to end.
constexpr std::string_view launchers_wait[] = {"ContinueInNewThread"};
/// For files whose samples have no state.
constexpr std::string_view sleeping_methods[] = {"Unsafe.park", "Thread.sleep", "lang.Object.wait"};
constexpr std::string_view sleeping_functions[] = {"futex",       "pthread_cond_", "nanosleep", "epoll_wait",
                                                   "epoll_pwait", "__poll",        "__recv",    "_accept",
                                                   "__schedule",  "sem_wait"};

bool contains_any(std::string_view name, std::span<const std::string_view> parts) {
    return std::ranges::any_of(parts, [&](std::string_view part) { return contains(name, part); });
}

uint16_t clues_of(const FrameOrigin& frame) {
    const auto clue_if = [](bool holds, Clue clue) { return holds ? clue : 0; };
    const auto clue_in = [&](std::span<const std::string_view> names, Clue clue) {
        return clue_if(contains_any(frame.name, names), clue);
    };
    switch (frame.origin) {
        case Origin::application:
            return in_jvm | in_application;
        case Origin::library:
            return in_jvm | clue_in(waits_for_work, awaits_work) | clue_in(task_runners, runs_task) |
                   clue_in(selections, selects);
        case Origin::jdk:
            return in_jvm | clue_in(waits_for_work, awaits_work) | clue_in(task_runners, runs_task) |
                   clue_in(lock_takers, takes_lock) | clue_in(signal_waits, awaits_signal) |
                   clue_in(loop_pauses, pauses) | clue_in(sleeping_methods, sleeps) |
                   clue_in(selections, selects);
        case Origin::jvm:
            return in_jvm | clue_in(launchers_wait, awaits_work) |
                   clue_if(enters_a_monitor(frame.name), takes_lock);
        case Origin::native:
        case Origin::kernel:
            return clue_in(sleeping_functions, sleeps);
        default:
            return clue_if(frame.name == truncated_frame_name || frame.name == heap_gap_frame_name,
                           is_incomplete);
    }
}

struct StackClues {
    uint16_t clues = 0;
    /// How many frames are outside the JDK, up to 2.
    uint8_t own_depth = 0;
    bool ends_outside_the_jdk = false;

    bool has(uint16_t any) const { return (clues & any) != 0; }
};

Doing kind_of_wait(StackClues stack) {
    if (stack.has(awaits_work)) {
        return Doing::idle;
    }
    if (stack.has(takes_lock) && !stack.has(awaits_signal)) {
        return Doing::blocked;
    }
    if (!stack.has(in_jvm) || stack.has(is_incomplete)) {
        return Doing::waiting;
    }
    const bool is_top_loop = stack.own_depth == 1 && stack.has(pauses | selects);
    const bool is_librarys_loop = !stack.has(in_application) && stack.has(selects);
    const bool is_idle = stack.own_depth == 0 || (!stack.has(runs_task) && (is_top_loop || is_librarys_loop));
    return is_idle ? Doing::idle : Doing::waiting;
}

}  // namespace

bool enters_a_monitor(std::string_view frame_name) {
    constexpr std::string_view ways_in[] = {"monitorenter", "monitor_locking", "monitor_enter",
                                            "ObjectMonitor::enter"};
    return contains_any(frame_name, ways_in);
}

RunState settled_state(RunState state, Doing doing) {
    return doing == Doing::blocked   ? RunState::blocked
           : doing == Doing::waiting ? RunState::at_work
           : doing == Doing::idle    ? RunState::idle
                                     : state;
}

bool measures_waits(const Profile& profile) {
    const Event& event = event_named(profile.info.event);
    return event.measures_switches() || event.weighing == Weighing::monitor_wait;
}

std::vector<Doing> sample_doings(const Profile& profile) {
    const Event& event = event_named(profile.info.event);
    std::vector<Doing> doings(profile.samples().size(),
                              measures_waits(profile) ? Doing::blocked : Doing::running);
    if (!event.measures_switches()) {
        return doings;
    }
    const std::vector<FrameOrigin> origins = frame_origins(profile);
    std::vector<uint16_t> frames(origins.size());
    std::ranges::transform(origins, frames.begin(), clues_of);
    std::vector<StackClues> stacks(profile.stacks().size());
    for (StackId id = 1; id < stacks.size(); ++id) {
        const auto [parent, frame] = profile.stacks()[id];
        StackClues& stack = stacks[id] = stacks[parent];
        // A library's pool may wait in a queue of its own.
        if (origins[frame].origin == Origin::application) {
            stack.clues &= ~clues_of_the_last_call;
        }
        // Nearly every wait in the JDK ends in a park, so only the first call into it can be a pause.
        stack.clues |= frames[frame] & ~(stack.ends_outside_the_jdk ? 0 : pauses);
        if (origins[frame].origin != Origin::none) {
            stack.ends_outside_the_jdk = is_outside_the_jdk(origins[frame].origin);
        }
        stack.own_depth += is_outside_the_jdk(origins[frame].origin) && stack.own_depth < 2 ? 1 : 0;
    }
    for (size_t index = 0; index < doings.size(); ++index) {
        const Sample& sample = profile.samples()[index];
        const StackClues stack = stacks[sample.stack];
        const bool seems_to_wait = event.weighing == Weighing::blocked_time || stack.has(sleeps);
        switch (sample.state) {
            case RunState::unknown:
                doings[index] = seems_to_wait ? kind_of_wait(stack) : Doing::running;
                break;
            case RunState::waiting:
                doings[index] = kind_of_wait(stack);
                break;
            default:
                doings[index] = sample.state == RunState::blocked   ? Doing::blocked
                                : sample.state == RunState::at_work ? Doing::waiting
                                : sample.state == RunState::idle    ? Doing::idle
                                                                    : Doing::running;
        }
    }
    return doings;
}

}  // namespace perf_java
