#include "profile/call_sites.h"

#include <algorithm>
#include <map>

#include "profile/code_origin.h"
#include "profile/doing.h"
#include "profile/events.h"

namespace perf_java {

/// The waits that any Java code can run into, and so say nothing about the method that it was in.
static std::string_view wait_for_the_jvm(std::string_view name) {
    if (name.starts_with("SafepointSynchronize::block") || name.starts_with("VMThread::execute")) {
        return "a pause of the JVM";
    }
    return name.starts_with("Mutex::lock_contended") ? "a lock of the JVM" : "";
}

/// HotSpot's own ways to the C library and to its allocators, through which all its parts go.
static bool is_plumbing(std::string_view name) {
    constexpr std::string_view starts[] = {"os::",    "AllocateHeap", "ReallocateHeap",
                                           "Arena::", "Chunk",        "resource_"};
    return std::ranges::any_of(starts, [&](std::string_view start) { return name.starts_with(start); });
}

std::vector<CallSite> call_sites(const StackTables& tables) {
    const std::vector<FrameOrigin> origins = frame_origins(tables);
    std::vector<CallSite> sites(tables.stacks().size());
    for (StackId id = 1; id < sites.size(); ++id) {
        const auto [parent, frame] = tables.stacks()[id];
        CallSite& call = sites[id] = sites[parent];
        const Origin origin = origins[frame].origin;
        if (is_outside_the_jdk(origin)) {
            const bool is_from_site = call.site && origins[*call.site].origin == Origin::application &&
                                      tables.name(*call.site) != tables.name(frame);
            call = {frame, is_from_site ? call.site : call.from, "", origin == Origin::library};
        } else if (origin == Origin::jvm && call.site && !wait_for_the_jvm(origins[frame].name).empty()) {
            call.what = wait_for_the_jvm(origins[frame].name);
        } else if (origin == Origin::jvm && call.site && call.what.empty()) {
            // Stubs and the interpreter's entries say nothing to a user.
            call.what = enters_a_monitor(origins[frame].name)            ? "a monitor"
                        : tables.frames()[frame].kind == FrameKind::stub ? ""
                                                                         : "the JVM";
        } else if (origin == Origin::leaf_class || (parent == empty_stack && origin == Origin::none) ||
                   (call.site ? call.what.empty() && (origin == Origin::jdk || origin == Origin::native)
                              : origin == Origin::jdk ||
                                    (origin == Origin::jvm && !is_plumbing(origins[frame].name)))) {
            call.what = tables.name(frame);
        }
    }
    return sites;
}

bool is_shown_by_call_sites(const Profile& profile) {
    const Event& event = event_named(profile.info.event);
    return (event.topic && event.weighing != Weighing::calls) || event.measures_switches() ||
           event.weighing == Weighing::allocation || event.weighing == Weighing::monitor_wait;
}

std::vector<std::string_view> heaviest_site_of_threads(const Profile& profile) {
    const std::vector<CallSite> sites = call_sites(profile);
    std::map<std::pair<ThreadId, std::string_view>, uint64_t> weights;
    for (size_t index = 0; index < profile.samples().size(); ++index) {
        const Sample& sample = profile.samples()[index];
        const CallSite& call = sites[sample.stack];
        weights[{sample.thread, call.site ? profile.name(*call.site) : call.what}] += profile.weight(index);
    }
    std::vector<std::string_view> names(profile.threads().size());
    std::vector<uint64_t> most(names.size());
    for (const auto& [place, weight] : weights) {
        if (weight > most[place.first]) {
            most[place.first] = weight;
            names[place.first] = place.second;
        }
    }
    return names;
}

}  // namespace perf_java
