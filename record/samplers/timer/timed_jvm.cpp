#include "record/samplers/timer/timed_jvm.h"

#include <unistd.h>

#include <algorithm>

#include "os/own_memory.h"
#include "os/process_status.h"

namespace perf_java {

namespace {

using namespace std::chrono_literals;

/// Room for a quarter of a second of usual stacks from every processor, and for a few of the longest.
size_t ring_capacity(std::chrono::nanoseconds interval) {
    constexpr uint64_t usual_sample_bytes = 16 << 10;
    const uint64_t wanted = sysconf(_SC_NPROCESSORS_ONLN) * (250ms / interval) * usual_sample_bytes;
    return std::clamp<uint64_t>(fitting_buffer_bytes(wanted), 4 << 20, 32 << 20);
}

}  // namespace

TimedJvm::TimedJvm(const Jvm& jvm, Fd connection, std::chrono::nanoseconds interval, SnapshotInbox& inbox)
    : SnapshotFeed{jvm,
                   std::move(connection),
                   {.request = {.verb = Verb::sample, .interval = static_cast<uint32_t>(interval.count())},
                    .capacity = ring_capacity(interval)},
                   inbox} {}

std::string TimedJvm::locate(pid_t tid) {
    if (!asks_agent_) {
        if (std::optional<std::string> text = read_thread_file(pid_, tid, "syscall")) {
            return *text;
        }
        // Otherwise the thread has ended.
        asks_agent_ = !try_read_file(proc_path(pid_, "syscall"));
    }
    const std::optional<pid_t> inner = outer_ids_.differ() ? innermost_id(pid_, tid) : tid;
    // An agent that owes an answer is stopped, and must not hold us up again.
    if (!asks_agent_ || !inner || !agent_.is_open() || agent_.is_awaiting()) {
        return {};
    }
    agent_.send({.verb = Verb::locate_thread, .options = std::to_string(*inner)});
    std::optional<std::vector<std::string>> answer;
    failure_of([&] { answer = agent_.await_answer(200ms); });
    return answer && !answer->empty() ? answer->front() : "";
}

}  // namespace perf_java
