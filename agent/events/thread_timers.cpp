#include "agent/events/thread_timers.h"

#include <dirent.h>
#include <sys/syscall.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <charconv>
#include <csignal>
#include <ctime>
#include <mutex>

#include "agent/core/guard.h"
#include "agent/events/thread_start_hook.h"

namespace perf_java::agent {

namespace {

constinit std::mutex timers_mutex;
/// Of a list through `next_`.
constinit ThreadTimers* first_timers = nullptr;

/// The number at the start of `text`, which loses it and the character after it.
uint64_t take_number(std::string_view& text) {
    uint64_t number = 0;
    const char* end = std::from_chars(text.data(), text.data() + text.size(), number).ptr;
    text.remove_prefix(std::min<size_t>(end + 1 - text.data(), text.size()));
    return number;
}

/// Whether the kernel signals an expired timer only on the thread's way back to user mode
/// (CONFIG_POSIX_CPU_TIMERS_TASK_WORK). Before that it did so at once, and a call that was about to block
/// failed with EINTR.
bool signals_after_the_call() {
    utsname system{};
    uname(&system);
    std::string_view release = system.release;
    const uint64_t major = take_number(release);
    return std::pair{major, take_number(release)} >=
           std::pair<uint64_t, uint64_t>{5, system.machine[0] == 'x' ? 10 : 17};
}

/// MAKE_THREAD_CPUCLOCK in linux/posix-timers_types.h. A timer on user time alone never expires inside a
/// call.
clockid_t cpu_clock_of(int32_t tid) {
    enum { user_time = 1, all_time = 2, of_a_thread = 4 };
    static const int kind = signals_after_the_call() ? all_time : user_time;
    return static_cast<clockid_t>(~uint32_t(tid) << 3 | of_a_thread | kind);
}

/// Each timer counts against the user's limit on queued signals. Half of that limit stays for others.
size_t affordable_timers() {
    const std::string status = read_small_file("/proc/self/status");
    constexpr std::string_view label = "SigQ:\t";
    const size_t at = status.find(label);
    if (at == std::string::npos) {
        return SIZE_MAX;
    }
    std::string_view numbers = std::string_view{status}.substr(at + label.size());
    const uint64_t used = take_number(numbers);
    const uint64_t limit = take_number(numbers);
    return limit / 2 - std::min(used, limit / 2);
}

timespec as_timespec(uint64_t nanoseconds) {
    return {static_cast<time_t>(nanoseconds / 1'000'000'000), static_cast<long>(nanoseconds % 1'000'000'000)};
}

Failure no_free_signal() {
    return {AgentStatus::refused, "The program has a handler on every signal that timers could use",
            "Use --sampler bpf or perf."};
}

}  // namespace

Outcome ThreadTimers::start(const Descriptor& ring_file, uint64_t interval) {
    SnapshotOutlet* outlet = free_outlet();
    if (outlet == nullptr) {
        return Failure{AgentStatus::refused, "Eight recordings sample this JVM with timers already",
                       "End one of them."};
    }
    // A handler may have outlasted the outlet's last client.
    outlet->writer.close();
    if (Outcome failure = outlet->writer.open(ring_file)) {
        return failure;
    }
    outlet_ = outlet;
    outlet->interval = std::max<uint64_t>(interval, 100'000);
    outlet->is_open = true;

    random_ = now().count();
    {
        const Lock lock{timers_mutex};
        next_ = std::exchange(first_timers, this);
    }
    if (Outcome failure = keep_up()) {
        return failure;
    }
    const Lock lock{timers_mutex};
    if (std::ranges::all_of(timers_, [](const auto& entry) { return entry.second.id < 0; })) {
        return Failure{AgentStatus::refused, "The JVM cannot make a timer",
                       "Raise its limit on pending signals, `ulimit -i`."};
    }
    return std::nullopt;
}

ThreadTimers::~ThreadTimers() {
    if (outlet_ == nullptr) {
        return;
    }
    {
        const Lock lock{timers_mutex};
        for (ThreadTimers** link = &first_timers; *link != nullptr; link = &(*link)->next_) {
            if (*link == this) {
                *link = next_;
                break;
            }
        }
    }
    if (first_timers == nullptr) {
        unhook_thread_starts();
    }
    delete_all();
    if (close_outlet(*outlet_)) {
        outlet_->writer.close();
    }
    release_signal();
}

void ThreadTimers::delete_all() {
    for (const auto& [tid, timer] : timers_) {
        syscall(SYS_timer_delete, timer.id);
    }
    timers_.clear();
}

void ThreadTimers::add(int32_t tid) {
    Timer& timer = timers_[tid];
    if (timer.id >= 0) {
        syscall(SYS_timer_delete, timer.id);
    }
    timer = {.listing = listing_};
    sigevent event{
        .sigev_value = {.sival_ptr = outlet_}, .sigev_signo = signal_, .sigev_notify = SIGEV_THREAD_ID};
    event._sigev_un._tid = tid;
    if (signal_ == 0 || spare_timers_ == 0 ||
        syscall(SYS_timer_create, cpu_clock_of(tid), &event, &timer.id) != 0) {
        timer.id = -1;
        return;
    }
    --spare_timers_;
    // The kernel looks at these timers only at its ticks. With the first expiry at a random one of those, a
    // thread that lives for less than a tick has its fair chance too.
    timespec tick{};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    random_ = random_ * 6364136223846793005 + 1442695040888963407;
    const uint64_t phase = (random_ >> 16) % outlet_->interval;
    const itimerspec times{as_timespec(outlet_->interval),
                           as_timespec(phase - phase % std::max<long>(tick.tv_nsec, 1) + 1)};
    syscall(SYS_timer_settime, timer.id, 0, &times, nullptr);
}

void ThreadTimers::add_current_thread() {
    const Lock lock{timers_mutex};
    for (ThreadTimers* timers = first_timers; timers != nullptr; timers = timers->next_) {
        timers->add(current_tid());
    }
}

void ThreadTimers::list_threads() {
    DIR* threads = opendir("/proc/self/task");
    if (threads == nullptr) {
        return;
    }
    {
        const size_t spare = affordable_timers();
        const Lock lock{timers_mutex};
        spare_timers_ = spare;
        ++listing_;
    }
    while (const dirent* thread = readdir(threads)) {
        std::string_view name = thread->d_name;
        const auto tid = static_cast<int32_t>(take_number(name));
        const Lock lock{timers_mutex};
        if (const auto known = timers_.find(tid); known != timers_.end() && known->second.id >= 0) {
            known->second.listing = listing_;
        } else if (tid != 0) {
            add(tid);
        }
    }
    closedir(threads);
    const Lock lock{timers_mutex};
    std::erase_if(timers_, [&](const auto& entry) {
        const bool has_ended = entry.second.listing != listing_;
        if (has_ended) {
            syscall(SYS_timer_delete, entry.second.id);
        }
        return has_ended;
    });
}

Outcome ThreadTimers::keep_up() {
    const std::optional<int> signal = claim_signal();
    if (!signal) {
        return no_free_signal();
    }
    if (*signal != signal_) {
        const Lock lock{timers_mutex};
        delete_all();
        signal_ = *signal;
        next_listing_ = {};
    }
    if (now() >= next_listing_) {
        const Time start = thread_cpu_time();
        hook_thread_starts(add_current_thread);
        list_threads();
        next_listing_ = now() + std::min<Time>(200 * (thread_cpu_time() - start), std::chrono::seconds{2});
    }
    return std::nullopt;
}

}  // namespace perf_java::agent
