#include <algorithm>

#include "profile/doing.h"
#include "profile/spelling.h"
#include "profile/totals.h"

namespace perf_java {
namespace {

enum class Activity : uint8_t { java, gc, jit, native, kernel, unknown, ready, blocked, waiting, idle };

/// perf cuts a thread's name to 15 bytes, and folded text has `_` for its spaces.
constexpr std::string_view gc_threads[] = {"GC Thread#",  "GC task thread",  "G1 ",        "Gang worker#",
                                           "ZWorker",     "ZDriver",         "ZDirector",  "ZUncommitter",
                                           "ZUnmapper",   "ZStat",           "XWorker",    "XDriver",
                                           "Shenandoah ", "CMS Main Thread", "CMS Thread#"};
constexpr std::string_view jit_threads[] = {"C1 CompilerThre", "C2 CompilerThre", "JVMCI CompilerT",
                                            "JVMCI-native Co"};
constexpr std::string_view gc_functions[] = {"ConcurrentGCThread::run",
                                             "GCTaskThread::run",
                                             "VM_G1Collect",
                                             "VM_G1Pause",
                                             "VM_G1TryInitiate",
                                             "VM_G1IncCollectionPause",
                                             "VM_GenCollect",
                                             "VM_SerialCollect",
                                             "VM_SerialGCCollect",
                                             "VM_ParallelGC",
                                             "VM_ParallelCollect",
                                             "VM_CollectForMetadataAllocation",
                                             "VM_CGC_Operation",
                                             "VM_ZOperation",
                                             "VM_Shenandoah"};
constexpr std::string_view jit_functions[] = {"CompileBroker::compiler_thread_loop",
                                              "CompileBroker::invoke_compiler_on_method",
                                              "C2Compiler::compile_method", "Compiler::compile_method"};

bool starts_with_any(std::string_view name, std::span<const std::string_view> starts) {
    return std::ranges::any_of(starts, [&](std::string_view start) { return name.starts_with(start); });
}

Activity thread_activity(std::string_view thread_name) {
    std::string name{thread_name.substr(0, 20)};
    std::ranges::replace(name, '_', ' ');
    name = jvm_thread_name(name);
    return starts_with_any(name, gc_threads)    ? Activity::gc
           : starts_with_any(name, jit_threads) ? Activity::jit
                                                : Activity::unknown;
}

Activity frame_activity(std::string_view name, FrameKind kind) {
    if (is_java(kind) || kind == FrameKind::stub) {
        return Activity::java;
    }
    // DTrace puts the library first.
    name.remove_prefix(name.find('`') + 1);
    // In folded text a thread's name is a frame too.
    return starts_with_any(name, gc_functions)    ? Activity::gc
           : starts_with_any(name, jit_functions) ? Activity::jit
           : kind == FrameKind::kernel            ? Activity::kernel
           : kind == FrameKind::native            ? Activity::native
                                                  : thread_activity(name);
}

/// For each sample, as if its thread were running.
std::vector<Activity> running_activities(const Profile& profile) {
    const auto has_kind = [&](FrameKind kind) {
        return std::ranges::count(profile.frames(), kind, &Frame::kind) > 0;
    };
    // Annotated folded text marks all but native code. In other input, a frame without a kind may be a class.
    const bool unmarked_is_native = profile.threads().size() == 1 && !has_kind(FrameKind::native) &&
                                    profile.metrics()[0].unit == "samples" &&
                                    (has_kind(FrameKind::kernel) || has_kind(FrameKind::compiled));
    std::vector<Activity> frames;
    for (const Frame& frame : profile.frames()) {
        const Activity activity = frame_activity(profile.text(frame.name), frame.kind);
        frames.push_back(activity == Activity::unknown && unmarked_is_native ? Activity::native : activity);
    }
    std::vector<Activity> stacks(profile.stacks().size(), Activity::unknown);
    for (StackId id = 1; id < stacks.size(); ++id) {
        const StackNode& node = profile.stacks()[id];
        const Activity caller = stacks[node.parent];
        const bool is_settled = caller == Activity::gc || caller == Activity::jit;
        const bool is_unnamed = profile.name(node.frame) == "[unknown]";
        stacks[id] = is_settled || (frames[node.frame] == Activity::unknown && !is_unnamed)
                         ? caller
                         : frames[node.frame];
    }
    std::vector<Activity> threads;
    for (const Thread& thread : profile.threads()) {
        threads.push_back(thread_activity(profile.text(thread.name)));
    }
    std::vector<Activity> samples;
    samples.reserve(profile.samples().size());
    for (const Sample& sample : profile.samples()) {
        samples.push_back(threads[sample.thread] != Activity::unknown ? threads[sample.thread]
                                                                      : stacks[sample.stack]);
    }
    return samples;
}

}  // namespace

std::vector<bool> housekeeping_samples(const Profile& profile) {
    std::vector<bool> samples;
    for (const Activity activity : running_activities(profile)) {
        samples.push_back(activity == Activity::gc || activity == Activity::jit);
    }
    return samples;
}

std::vector<ActivityTotal> activity_totals(const Profile& profile) {
    const std::vector<Activity> running = running_activities(profile);
    std::vector<ActivityTotal> totals{{"Java"},    {"GC"},      {"JIT"},          {"native"},
                                      {"kernel"},  {"unknown"}, {"ready to run"}, {"blocked on a lock"},
                                      {"waiting"}, {"idle"}};
    const std::vector<Doing> doings = sample_doings(profile);
    for (size_t index = 0; index < profile.samples().size(); ++index) {
        const Sample& sample = profile.samples()[index];
        const Activity activity = doings[index] == Doing::idle      ? Activity::idle
                                  : doings[index] == Doing::waiting ? Activity::waiting
                                  : doings[index] == Doing::blocked ? Activity::blocked
                                  : sample.state == RunState::ready ? Activity::ready
                                                                    : running[index];
        totals[static_cast<size_t>(activity)].total += profile.weight(index);
    }
    const auto optional_rows =
        totals.begin() + (measures_waits(profile) ? 0 : static_cast<int>(Activity::unknown));
    totals.erase(
        std::remove_if(optional_rows, totals.end(), [](const ActivityTotal& row) { return row.total == 0; }),
        totals.end());
    return totals;
}

}  // namespace perf_java
