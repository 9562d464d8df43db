#include "hotspot/live_jvm.h"

#include <condition_variable>
#include <mutex>
#include <thread>

#include "hotspot/code_history.h"
#include "hotspot/java_threads.h"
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

}  // namespace

struct LiveJvm::Parts {
    Parts(pid_t pid, const std::string& root) : pid{pid}, vm{Vm::open(pid, memory, root)} {}

    pid_t pid;
    ProcessMemory memory{pid};
    Vm vm;
    PolledCode code{memory, vm};
    JavaThreads threads{pid, memory, vm};
};

LiveJvm::LiveJvm(pid_t pid, const std::string& root) : parts_{std::make_unique<Parts>(pid, root)} {}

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
