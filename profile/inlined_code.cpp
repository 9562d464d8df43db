#include "profile/inlined_code.h"

#include <fmt/core.h>

#include <map>

#include "os/text.h"
#include "profile/spelling.h"
#include "profile/totals.h"
#include "profile/units.h"

namespace perf_java {

std::optional<Profile> with_inlined_code_told_apart(const Profile& profile) {
    const std::vector<bool> is_marked = stacks_with(profile, inlined_code_frame_name);
    if (std::ranges::count(is_marked, true) == 0) {
        return std::nullopt;
    }
    Profile result = profile.emptied(profile.metrics(), profile.detail());
    std::vector<StackId> shown(is_marked.size());
    for (StackId id = 1; id < shown.size(); ++id) {
        const auto [parent, frame_id] = profile.stacks()[id];
        Frame frame = profile.frames()[frame_id];
        if (is_marked[id] && !is_marked[parent] && parent != empty_stack) {
            frame.name = result.intern(fmt::format("{} in {}", inlined_code_frame_name,
                                                   profile.name(profile.stacks()[parent].frame)));
            shown[id] = result.push(parent, result.intern(frame));
        } else {
            shown[id] = is_marked[id] ? result.push(shown[parent], frame_id) : id;
        }
    }
    for (size_t index = 0; index < profile.samples().size(); ++index) {
        Sample sample = profile.samples()[index];
        sample.stack = shown[sample.stack];
        result.add(sample, profile.values(index));
    }
    return result;
}

std::optional<std::vector<Profile>> with_inlined_code_told_apart(Tracks tracks) {
    std::vector<std::optional<Profile>> changed;
    for (const Profile& track : tracks) {
        changed.push_back(with_inlined_code_told_apart(track));
    }
    if (std::ranges::none_of(changed, &std::optional<Profile>::has_value)) {
        return std::nullopt;
    }
    std::vector<Profile> result;
    for (size_t index = 0; index < tracks.size(); ++index) {
        std::optional<Profile>& own = changed[index];
        result.push_back(own ? std::move(*own) : Profile{tracks[index]});
    }
    return result;
}

std::string inlined_code_warning(const Profile& profile) {
    const std::vector<bool> is_marked = stacks_with(profile, inlined_code_frame_name);
    const std::vector<uint64_t> weights = self_weights(profile);
    std::map<std::tuple<TextId, TextId>, std::pair<uint64_t, FrameId>> holders;
    uint64_t total = 0;
    std::pair<uint64_t, FrameId> heaviest;
    for (StackId id = 1; id < weights.size(); ++id) {
        if (!is_marked[id] || weights[id] == 0) {
            continue;
        }
        StackId holder = id;
        while (is_marked[holder]) {
            holder = profile.stacks()[holder].parent;
        }
        const FrameId frame = profile.stacks()[holder].frame;
        auto& sum = holders[{profile.frames()[frame].class_signature, profile.frames()[frame].method}];
        sum = {sum.first + weights[id], frame};
        heaviest = std::max(heaviest, sum);
        total += weights[id];
    }
    if (total == 0 || heaviest.first < profile.total() / 10) {
        return {};
    }
    return fmt::format(
        "{:.0f}% of the profile is {}, most of all in {}: the JIT has kept no record of which method that "
        "is. --recompile names it.",
        percent_of(total, profile.total()), inlined_code_frame_name,
        printable(spelled_name(profile, profile.frames()[heaviest.second], {})));
}

}  // namespace perf_java
