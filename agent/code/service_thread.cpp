#include "agent/code/service_thread.h"

#include <fcntl.h>
#include <unistd.h>

#include <atomic>
#include <cstdio>

#include "agent/core/system.h"

namespace perf_java::agent {
namespace {

constexpr std::chrono::milliseconds longest_wait_for_sleep{200};
/// A machine that stands still for a moment must not use up the wait.
constexpr int fewest_looks = 1000;

std::atomic<uint32_t> service_tid{0};

/// False if /proc cannot tell. In `stat` the state follows the name, which is in brackets.
bool is_awake(uint32_t tid) {
    char text[64];
    std::snprintf(text, sizeof text, "/proc/self/task/%u/stat", tid);
    const Descriptor file{open(text, O_RDONLY | O_CLOEXEC)};
    const std::string_view stat(text, std::max<ssize_t>(read(file.get(), text, sizeof text), 0));
    const size_t name_end = stat.rfind(") ");
    return name_end != std::string_view::npos && stat[name_end + 2] != 'S';
}

}  // namespace

void find_service_thread() {
    if (service_tid == 0) {
        service_tid = thread_named({"Service Thread"});
    }
}

void note_service_thread() {
    // On JDK 8, another agent's GenerateEvents also calls us, on its own thread.
    if (service_tid == 0) {
        service_tid = current_tid();
    }
}

void await_sleeping_service_thread() {
    const Time deadline = now() + longest_wait_for_sleep;
    for (int looks = 0;
         service_tid != 0 && is_awake(service_tid) && (looks < fewest_looks || now() < deadline); looks++) {
        usleep(20);
    }
}

}  // namespace perf_java::agent
