#include "profile/call_sites.h"

#include <algorithm>
#include <map>

#include "profile/code_origin.h"
#include "profile/doing.h"

namespace perf_java {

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
            call = {frame, is_from_site ? call.site : call.from};
        } else if (origin == Origin::jvm && call.site && call.what.empty()) {
            // Stubs and the interpreter's entries say nothing to a user.
            call.what = enters_a_monitor(origins[frame].name)            ? "a monitor"
                        : tables.frames()[frame].kind == FrameKind::stub ? ""
                                                                         : "the JVM";
        } else if (origin == Origin::leaf_class ||
                   (call.site ? call.what.empty() && (origin == Origin::jdk || origin == Origin::native)
                              : origin == Origin::jdk || origin == Origin::jvm)) {
            call.what = tables.name(frame);
        }
    }
    return sites;
}

std::vector<SiteTotal> site_totals(const Profile& profile, const std::vector<bool>& counts) {
    std::vector<uint64_t> weights(profile.stacks().size());
    for (size_t index = 0; index < counts.size(); ++index) {
        weights[profile.samples()[index].stack] += counts[index] ? profile.weight(index) : 0;
    }
    const std::vector<CallSite> sites = call_sites(profile);
    const auto name_of = [&](std::optional<FrameId> frame) {
        return frame ? profile.frames()[*frame].name : empty_text;
    };
    std::map<std::pair<TextId, std::string_view>, std::map<TextId, uint64_t>> by_caller;
    for (StackId stack = 0; stack < weights.size(); ++stack) {
        if (weights[stack] > 0) {
            const CallSite& call = sites[stack];
            by_caller[{name_of(call.site), call.what}][name_of(call.from)] += weights[stack];
        }
    }
    std::vector<SiteTotal> totals;
    for (const auto& [place, callers] : by_caller) {
        const auto heaviest =
            std::ranges::max_element(callers, {}, [](const auto& one) { return one.second; });
        SiteTotal& total =
            totals.emplace_back(place.first, place.second, heaviest->first, callers.size() > 1);
        for (const auto& [caller, weight] : callers) {
            total.total += weight;
        }
    }
    std::ranges::stable_sort(totals, std::greater{}, &SiteTotal::total);
    return totals;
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
