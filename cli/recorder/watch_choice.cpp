#include "cli/recorder/watch_choice.h"

#include <fmt/core.h>

#include "attach/attach.h"
#include "attach/write_map.h"
#include "cli/recorder/off_cpu.h"
#include "os/error.h"
#include "os/status.h"

namespace perf_java {
namespace {

template <typename Step>
std::optional<Error> failure_of(Step step) {
    try {
        step();
        return std::nullopt;
    } catch (const Error& error) {
        return error;
    }
}

/// `why` is empty if the user chose frame pointers.
void note_frame_pointers(const Jvm& jvm, const std::string& why) {
    const std::string cost =
        jvm.flags.preserve_frame_pointer
            ? "Interpreted methods have no names, and a caller is sometimes skipped."
            : fmt::format("JVM {} lacks -XX:+PreserveFramePointer, so most Java stacks will be short.",
                          jvm.pid);
    if (!why.empty()) {
        print_note(fmt::format("Using frame pointers: {}. {}", why, cost));
    } else if (!jvm.flags.preserve_frame_pointer) {
        print_note(cost);
    }
}

}  // namespace

bool wants_full_stacks(const RecordOptions& options) {
    return can_unwind_snapshots && options.stacks != StackMode::frame_pointers;
}

std::shared_ptr<JvmWatch> watch_running_jvm(const Jvm& jvm, const RecordOptions& options) {
    auto watch = std::make_shared<JvmWatch>(jvm);
    const auto read_memory = [&] { watch->read_memory(); };
    const auto follow = [&] { watch->follow_running(connect_agent(jvm)); };
    const bool agent_is_wanted = options.use_agent.value_or(prefers_agent(jvm));
    const bool memory_is_wanted =
        wants_full_stacks(options) || !agent_is_wanted || is_off_cpu_event(options.event);

    std::optional<Error> no_memory = memory_is_wanted ? failure_of(read_memory) : std::nullopt;
    if (no_memory && (options.stacks == StackMode::full || options.use_agent == false)) {
        throw Error{*no_memory};
    }
    const std::optional<Error> no_agent = agent_is_wanted || no_memory ? failure_of(follow) : std::nullopt;
    if (no_agent && options.use_agent == true) {
        throw Error{*no_agent};
    }
    if (no_agent && !memory_is_wanted) {
        no_memory = failure_of(read_memory);
    }
    if (no_agent && no_memory) {
        if (failure_of([&] { write_map(jvm, {.via = MapSource::jcmd}); })) {
            throw Error{*no_agent};
        }
        print_note(
            fmt::format("Names come from the JVM's own map, made now, so newer code may be misnamed: {}",
                        no_agent->what()));
    } else if (no_agent) {
        print_note(fmt::format("Going on without the agent: {}", no_agent->what()));
    }
    if (!wants_full_stacks(options) || no_memory) {
        note_frame_pointers(watch->jvm(), wants_full_stacks(options) ? no_memory->what() : "");
    }
    return watch;
}

std::shared_ptr<JvmWatch> watch_started_jvm(const Jvm& jvm, const RecordOptions& options) {
    auto watch = std::make_shared<JvmWatch>(jvm);
    if (wants_full_stacks(options) || options.use_agent == false) {
        if (const auto no_memory = failure_of([&] { watch->read_memory(); }); no_memory && is_running(jvm)) {
            print_note(
                fmt::format("The stacks of JVM {} will be short: {}. `--stacks fp` needs no such access.",
                            jvm.pid, no_memory->what()));
        }
    }
    if (!wants_full_stacks(options)) {
        note_frame_pointers(watch->jvm(), "");
    }
    return watch;
}

}  // namespace perf_java
