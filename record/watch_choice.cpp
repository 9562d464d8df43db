#include "record/watch_choice.h"

#include <fmt/core.h>

#include "attach/load/agent_requests.h"
#include "attach/load/attach.h"
#include "attach/load/other_way.h"
#include "attach/map/write_map.h"
#include "os/error.h"
#include "os/process_status.h"
#include "os/status.h"

namespace perf_java {
namespace {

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

/// Gives why the agent could not be loaded. The watch then shows whether it has lent the memory.
std::optional<Error> borrow_memory(JvmWatch& watch, Jvm& jvm) {
    Fd connection;
    if (std::optional<Error> no_agent =
            failure_of([&] { connection = connect_own_agent(jvm, AttachJob::sample); })) {
        return no_agent;
    }
    jvm.agent_is_loaded = true;
    watch.note_loaded_agent();
    failure_of([&] { watch.read_memory(request_memory(std::move(connection), default_attach_timeout)); });
    return std::nullopt;
}

/// The last resort, for a JVM that can be attached to but refuses agents.
void use_own_map(const Jvm& jvm, const Error& no_memory, const Error& no_agent) {
    if (failure_of([&] { write_map(jvm, {.via = MapSource::jcmd}); })) {
        throw Error{fmt::format("{}; {}", no_memory.what(), no_agent.what()), no_memory.fix()};
    }
    print_note(fmt::format("Names come from the JVM's own map, made now, so newer code may be misnamed: {}",
                           no_agent.what()));
}

}  // namespace

bool wants_full_stacks(const RecordOptions& options) {
    return native_arch() != nullptr && options.stacks != StackMode::frame_pointers;
}

std::shared_ptr<JvmWatch> watch_running_jvm(Jvm jvm, const RecordOptions& options) {
    auto watch = std::make_shared<JvmWatch>(jvm);
    const bool asks_for_agent = options.use_agent == true;
    const bool wants_memory =
        !asks_for_agent || wants_full_stacks(options) || event_named(options.event).measures_switches();

    const std::optional<Error> no_memory =
        wants_memory ? failure_of([&] { watch->read_memory(); }) : std::nullopt;
    if (no_memory && (options.use_agent == false || !is_running(jvm))) {
        throw with_advice_if_attachable(*no_memory, jvm, "Leave out --no-agent.");
    }
    std::optional<Error> no_agent = no_memory ? borrow_memory(*watch, jvm) : std::nullopt;
    const bool lacks_memory = no_memory && !watch->reads_memory();
    if (lacks_memory && options.stacks == StackMode::full) {
        throw Error{*no_memory};
    }
    if (!no_agent && (asks_for_agent || lacks_memory)) {
        no_agent = failure_of([&] {
            watch->follow_running(
                connect_agent(jvm, watch->reads_memory() ? AttachJob::watch : AttachJob::list_code));
        });
    }
    if (no_agent && asks_for_agent) {
        throw with_advice_if_readable(*no_agent, jvm,
                                      "Leave out --agent: reading its memory needs no attach.");
    }
    if (no_agent) {
        use_own_map(jvm, *no_memory, *no_agent);
    } else if (no_memory && !lacks_memory) {
        print_note(fmt::format("{}. The agent has lent it instead.", no_memory->what()));
    }
    if (!wants_full_stacks(options) || lacks_memory) {
        note_frame_pointers(watch->jvm(), wants_full_stacks(options) ? no_memory->what() : "");
    }
    if (options.detail == Detail::times && watch->reads_memory() && !watch->sees_gc_pauses()) {
        print_note(fmt::format(
            "JVM {} has -XX:-UsePerfData, so the timeline has no GC pauses. --agent adds them.", jvm.pid));
    }
    return watch;
}

std::shared_ptr<JvmWatch> watch_started_jvm(const Jvm& jvm, const RecordOptions& options) {
    auto watch = std::make_shared<JvmWatch>(jvm);
    const std::optional<Error> failure = failure_of([&] {
        if (options.use_agent != true) {
            watch = watch_running_jvm(jvm, options);
        } else if (wants_full_stacks(options) || event_named(options.event).measures_switches()) {
            // Where a seccomp filter refuses the usual call, a descendant's memory can still be opened.
            if (failure_of([&] { watch->read_memory(); })) {
                watch->read_memory(Fd{open(proc_path(jvm.pid, "mem").c_str(), O_RDONLY | O_CLOEXEC)});
            }
        } else {
            note_frame_pointers(jvm, "");
        }
    });
    if (failure && is_running(jvm)) {
        print_note(fmt::format("The stacks of JVM {} will be short: {}. {}", jvm.pid, failure->what(),
                               failure->fix()));
    }
    return watch;
}

}  // namespace perf_java
