#include "record/recorder.h"

#include <fmt/core.h>
#include <sys/utsname.h>

#include "attach/load/attach.h"
#include "attach/load/other_way.h"
#include "os/status.h"
#include "os/stop_request.h"
#include "record/recompile.h"
#include "record/sample_recorder.h"
#include "record/samplers/agent/agent_events.h"
#include "record/samplers/kernel_rights.h"
#include "record/samplers/samplers.h"
#include "record/samplers/timer/timer_sampler.h"
#include "record/watch_choice.h"

namespace perf_java {
namespace {

std::string_view sources_of_names(const JvmWatch& watch) {
    if (watch.has_agent()) {
        return watch.reads_memory() ? "its memory and the agent" : "the agent";
    }
    return watch.reads_memory() ? "its memory" : "its own map";
}

}  // namespace

std::unique_ptr<Recorder> start_recording(const Jvm& jvm, const RecordOptions& options,
                                          SamplerChoice* samplers) {
    const std::string opening =
        fmt::format("Recording JVM {} ({}): {}", jvm.pid, jvm.main_class, options.event);
    if (options.is_agent_event()) {
        require_agent(options);
        // An agent of an earlier release does not know calls.
        Fd agent = event_named(options.event).weighing == Weighing::calls
                       ? connect_own_agent(jvm)
                       : connect_agent(jvm, AttachJob::watch);
        auto recorder = record_agent_events(std::move(agent), recorded_jvm(jvm), options);
        print_status(opening + ", through the agent");
        return recorder;
    }
    std::optional<SamplerChoice> own_samplers;
    samplers = samplers != nullptr ? samplers : &own_samplers.emplace(options);
    // A JVM that cannot be read gets the agent, so first let the sampler show that it may sample that one.
    // A timer would show that by attaching, unless it refuses at once.
    if ((!samplers->last().is_inside_jvm || timer_obstacle(jvm)) && sampling_obstacle(jvm.pid) &&
        memory_obstacle(jvm)) {
        RecordOptions trial = options;
        trial.data_path.clear();
        samplers->start({.pid = jvm.pid, .jvm = &jvm}, trial);
    }
    const std::shared_ptr<JvmWatch> watch = watch_running_jvm(jvm, options);
    if (options.recompiles) {
        recompile_hot_code(*watch, options);
    }
    const bool snapshots = wants_full_stacks(options) && watch->reads_memory();
    auto [sampler, source] =
        samplers->start({.pid = jvm.pid, .snapshots = snapshots, .jvm = &watch->jvm()}, options);
    auto recorder = std::make_unique<SampleRecorder>(
        std::move(source),
        RecordedTarget{.is_running = [jvm] { return is_running(jvm); }, .watches = {{jvm.pid, watch}}},
        options);
    print_status(fmt::format("{}, {}, with names from {}, sampled by {}", opening,
                             snapshots ? "full stacks" : "frame pointers", sources_of_names(*watch),
                             sampler));
    return recorder;
}

void require_agent(const RecordOptions& options) {
    if (options.use_agent == false) {
        throw UsageError{fmt::format("Only the agent can record {}", options.event), "Leave out --no-agent."};
    }
}

RecordedJvm recorded_jvm(const Jvm& jvm) {
    return {jvm.pid, jvm.main_class, jvm.release.empty() ? "" : "JDK " + jvm.release};
}

void describe_target(ProfileInfo& info, const Jvm& jvm) {
    utsname system{};
    uname(&system);
    info.host = system.nodename;
    info.jvm = info.jvms.empty() ? recorded_jvm(jvm).release : releases_of(info.jvms);
    info.command = jvm.main_class;
    info.extent = info.extent == Extent::run ? Extent::run : Extent::window;
}

bool Schedule::is_over() const {
    return stop_request() != 0 || (duration && elapsed() >= *duration);
}

std::time_t Schedule::date_of(int64_t period) const {
    return std::chrono::system_clock::to_time_t(start_date + period * every.value_or(std::chrono::seconds{}));
}

std::string describe_elapsed(const Schedule& schedule) {
    const auto seconds = std::chrono::floor<std::chrono::seconds>(schedule.elapsed()).count();
    return schedule.duration ? fmt::format("{} s of {:g}", seconds, in_seconds(*schedule.duration))
                             : fmt::format("{} s", seconds);
}

}  // namespace perf_java
