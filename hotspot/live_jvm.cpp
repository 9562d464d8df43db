#include "hotspot/live_jvm.h"

#include <algorithm>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

#include "hotspot/code_history.h"
#include "hotspot/gc_pause_log.h"
#include "hotspot/java_threads.h"
#include "hotspot/thread_name_log.h"
#include "hotspot/vm.h"
#include "os/clock.h"

namespace perf_java::hotspot {
namespace {

/// Polls on a thread of its own, since the owner is at times busy for longer than a class lives.
class PolledCode final : public CodeSource {
public:
    PolledCode(const Memory& memory, const Vm& vm) : history_{memory, vm, monotonic_now} {}

    FrameFacts facts() const override {
        const std::scoped_lock lock{mutex_};
        return history_.facts();
    }
    FoundBlob blob_at(std::chrono::nanoseconds time, uint64_t address) override {
        const std::scoped_lock lock{mutex_};
        return history_.blob_at(time, address);
    }
    FoundMethod method_at(std::chrono::nanoseconds time, uint64_t address) override {
        const std::scoped_lock lock{mutex_};
        return history_.method_at(time, address);
    }

private:
    void keep_polling(const std::stop_token& stop) {
        std::unique_lock lock{mutex_};
        while (!stop.stop_requested()) {
            // The owner must get its turn even if a poll takes longer than the time between two.
            const auto pause =
                std::max<std::chrono::nanoseconds>(history_.poll(), std::chrono::milliseconds{1});
            stopping_.wait_for(lock, stop, pause, [] { return false; });
        }
    }

    mutable std::mutex mutex_;
    std::condition_variable_any stopping_;
    CodeHistory history_;
    std::jthread poller_{[this](const std::stop_token& stop) { keep_polling(stop); }};
};

/// Looks out for what passes too quickly for the owner to see: GC pauses, and threads that soon end.
class Lookout {
public:
    Lookout(pid_t pid, const Memory& memory, const Vm& vm)
        : pause_log_{memory, vm}, names_{pid, memory, vm} {}

    const ThreadNameLog& names() const { return names_; }

    std::vector<GcPause> take_pauses() {
        const std::scoped_lock lock{mutex_};
        look_for_pauses();
        return std::exchange(pauses_, {});
    }

private:
    void look_for_pauses() {
        constexpr size_t most_untaken_pauses = 1'000'000;
        for (const GcPause& pause : pause_log_.look(monotonic_now)) {
            if (pauses_.size() < most_untaken_pauses) {
                pauses_.push_back(pause);
            }
        }
    }

    /// At the default rate, a thread has run for 10 ms by its first sample.
    void keep_looking(const std::stop_token& stop) {
        using namespace std::chrono_literals;
        while (!stop.stop_requested()) {
            const auto start = monotonic_now();
            names_.look(start);
            std::unique_lock lock{mutex_};
            look_for_pauses();
            const auto rest =
                std::clamp<std::chrono::nanoseconds>(10 * (monotonic_now() - start), 8ms, 100ms);
            stopping_.wait_for(lock, stop, rest, [] { return false; });
        }
    }

    std::mutex mutex_;
    std::condition_variable_any stopping_;
    GcPauseLog pause_log_;
    std::vector<GcPause> pauses_;
    ThreadNameLog names_;
    std::jthread looker_{[this](const std::stop_token& stop) { keep_looking(stop); }};
};

}  // namespace

struct LiveJvm::Parts {
    Parts(pid_t pid, Fd lent_memory)
        : pid{pid}, memory{pid, std::move(lent_memory)}, vm{Vm::open(pid, memory)} {}

    pid_t pid;
    ProcessMemory memory;
    Vm vm;
    PolledCode code{memory, vm};
    JavaThreads threads{pid, memory, vm};
    Lookout lookout{pid, memory, vm};
};

LiveJvm::LiveJvm(pid_t pid, Fd lent_memory) : parts_{std::make_unique<Parts>(pid, std::move(lent_memory))} {}

LiveJvm::~LiveJvm() = default;

pid_t LiveJvm::pid() const {
    return parts_->pid;
}

std::optional<bool> LiveJvm::flag(std::string_view name) const {
    return parts_->vm.flag(parts_->memory, name);
}

std::string LiveJvm::thread_name(pid_t tid) {
    return parts_->threads.name(tid);
}

std::string LiveJvm::earlier_thread_name(pid_t tid) const {
    return parts_->lookout.names().name(tid);
}

std::vector<GcPause> LiveJvm::take_gc_pauses() {
    return parts_->lookout.take_pauses();
}

std::optional<LastJavaFrame> LiveJvm::last_java_frame(pid_t tid) {
    return parts_->threads.last_java_frame(tid);
}

CodeSource& LiveJvm::code() {
    return parts_->code;
}

const Memory& LiveJvm::memory() const {
    return parts_->memory;
}

}  // namespace perf_java::hotspot
