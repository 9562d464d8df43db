#include "hotspot/live_jvm.h"

#include "hotspot/code_history.h"
#include "hotspot/java_threads.h"
#include "hotspot/vm.h"
#include "os/clock.h"

namespace perf_java::hotspot {

struct LiveJvm::Parts {
    Parts(pid_t pid, const std::string& root) : pid{pid}, vm{Vm::open(pid, memory, root)} {}

    pid_t pid;
    ProcessMemory memory{pid};
    Vm vm;
    CodeHistory code{memory, vm, monotonic_now};
    JavaThreads threads{pid, memory, vm};
};

LiveJvm::LiveJvm(pid_t pid, const std::string& root) : parts_{std::make_unique<Parts>(pid, root)} {}

LiveJvm::~LiveJvm() = default;

pid_t LiveJvm::pid() const {
    return parts_->pid;
}

std::chrono::nanoseconds LiveJvm::poll() {
    return parts_->code.poll();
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
