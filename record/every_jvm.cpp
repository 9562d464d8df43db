#include "record/every_jvm.h"

#include <fmt/core.h>

#include <algorithm>
#include <future>
#include <map>
#include <thread>

#include "os/descriptor_limit.h"
#include "os/error.h"
#include "os/status.h"

namespace perf_java {
namespace {

using namespace std::chrono_literals;

enum class JvmOutcome { recorded, failed, left_early };

struct JvmJob {
    Jvm jvm;
    std::future<JvmOutcome> outcome;
    std::chrono::nanoseconds next_try{};
};

JvmOutcome record_one_of_many(const Jvm& jvm, const std::function<void(const Jvm&)>& record) {
    bool has_begun = false;
    try {
        // Waits for a JVM that is still starting, and refuses one that we cannot serve.
        const Jvm ready = find_jvm(std::to_string(jvm.pid));
        has_begun = true;
        record(ready);
        return JvmOutcome::recorded;
    } catch (const std::exception& failure) {
        const Error error = as_error(failure);
        if (!is_running(jvm)) {
            print_note(has_begun ? fmt::format("JVM {} has exited: {}", jvm.pid, error.what())
                                 : fmt::format("JVM {} exited before it could be recorded", jvm.pid));
            return JvmOutcome::left_early;
        }
        print_error(fmt::format("JVM {} is not recorded: {}", jvm.pid, error.what()), error.fix());
        return JvmOutcome::failed;
    }
}

}  // namespace

EveryJvmResult record_every_jvm(const Schedule& schedule, const std::function<void(const Jvm&)>& record) {
    raise_descriptor_limit();
    EveryJvmResult result;
    std::map<std::pair<pid_t, uint64_t>, JvmJob> jvms;
    const auto collect = [&](JvmJob& entry) {
        const JvmOutcome outcome = entry.outcome.get();
        result.recorded += outcome == JvmOutcome::recorded ? 1 : 0;
        result.failed += outcome == JvmOutcome::failed ? 1 : 0;
        entry.next_try = schedule.every && entry.jvm.unsupported_kind.empty()
                             ? monotonic_now() + std::max<std::chrono::nanoseconds>(*schedule.every, 1min)
                             : std::chrono::nanoseconds::max();
    };
    for (std::chrono::nanoseconds next_scan{}; !schedule.is_over(); std::this_thread::sleep_for(100ms)) {
        if (const auto now = monotonic_now(); now >= next_scan) {
            for (const Jvm& jvm : all_jvms()) {
                JvmJob& entry = jvms[{jvm.pid, jvm.start_ticks}];
                if (!entry.outcome.valid() && now >= entry.next_try) {
                    entry = {jvm, std::async(std::launch::async, record_one_of_many, jvm, std::cref(record))};
                }
            }
            // A scan reads every process's mappings, so on a crowded host it comes less often.
            next_scan = now + std::clamp<std::chrono::nanoseconds>((monotonic_now() - now) * 100, 500ms, 5s);
        }
        size_t active = 0;
        for (auto& [id, entry] : jvms) {
            if (entry.outcome.valid() && entry.outcome.wait_for(0s) == std::future_status::ready) {
                collect(entry);
            }
            active += entry.outcome.valid() ? 1 : 0;
        }
        std::erase_if(jvms, [](const auto& item) {
            return !item.second.outcome.valid() && !is_running(item.second.jvm);
        });
        show_progress(fmt::format("Recording {} JVM{}: {}. Ctrl-C ends it.", active, active == 1 ? "" : "s",
                                  describe_elapsed(schedule)));
    }
    for (auto& [id, entry] : jvms) {
        if (entry.outcome.valid()) {
            collect(entry);
        }
    }
    return result;
}

}  // namespace perf_java
