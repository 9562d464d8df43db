#include "profile/thread_groups.h"

#include <map>
#include <numeric>

#include "profile/spelling.h"

namespace perf_java {

std::optional<Profile> with_virtual_threads_grouped(const Profile& profile) {
    constexpr size_t largest_group_shown_apart = 16;
    constexpr size_t most_shown = 100;
    std::map<ThreadId, uint64_t> weights;
    for (size_t index = 0; index < profile.samples().size(); ++index) {
        if (const ThreadId thread = profile.samples()[index].thread; profile.threads()[thread].is_virtual) {
            weights[thread] += profile.weight(index);
        }
    }
    if (weights.size() <= largest_group_shown_apart) {
        return std::nullopt;
    }
    Profile result = profile.emptied(profile.metrics(), profile.detail());
    const auto group_of = [&](ThreadId thread, std::string_view name) {
        return result.intern(Thread{profile.threads()[thread].pid, -1, result.intern(name), true});
    };
    std::map<std::pair<int32_t, std::string>, std::vector<ThreadId>> pools;
    for (const auto& [thread, weight] : weights) {
        pools[{profile.threads()[thread].pid,
               thread_group_name(profile.text(profile.threads()[thread].name))}]
            .push_back(thread);
    }
    // The members of each row that would be shown, with their weight.
    std::vector<std::tuple<uint64_t, ThreadId, std::span<const ThreadId>>> rows;
    for (const auto& [pool, members] : pools) {
        if (members.size() > largest_group_shown_apart) {
            const uint64_t sum =
                std::accumulate(members.begin(), members.end(), uint64_t{0},
                                [&](uint64_t so_far, ThreadId one) { return so_far + weights[one]; });
            rows.emplace_back(sum, group_of(members[0], pool.second), members);
            continue;
        }
        for (const ThreadId& member : members) {
            rows.emplace_back(weights[member], member, std::span{&member, 1});
        }
    }
    std::ranges::stable_sort(rows, std::greater{}, [](const auto& row) { return std::get<0>(row); });
    std::vector<ThreadId> shown(profile.threads().size());
    std::iota(shown.begin(), shown.end(), 0);
    for (size_t rank = 0; rank < rows.size(); ++rank) {
        const auto& [weight, row, members] = rows[rank];
        for (const ThreadId member : members) {
            shown[member] = rank < most_shown ? row : group_of(member, "[other virtual threads]");
        }
    }
    for (size_t index = 0; index < profile.samples().size(); ++index) {
        Sample sample = profile.samples()[index];
        sample.thread = shown[sample.thread];
        result.add(sample, profile.values(index));
    }
    return result;
}

Profile part_of_process(const Profile& profile, int32_t pid) {
    const std::vector<RecordedJvm>& jvms = profile.info.jvms;
    const auto own = std::ranges::find(jvms, pid, &RecordedJvm::pid);
    const auto belongs = [&](int32_t owner) {
        return own != jvms.end() ? owner == pid : std::ranges::count(jvms, owner, &RecordedJvm::pid) == 0;
    };
    Profile part = profile.emptied(profile.metrics(), profile.detail());
    for (size_t index = 0; index < profile.samples().size(); ++index) {
        if (belongs(profile.threads()[profile.samples()[index].thread].pid)) {
            part.add(profile.samples()[index], profile.values(index));
        }
    }
    ProfileInfo& info = part.info;
    std::erase_if(info.markers, [&](const Marker& marker) { return marker.pid != -1 && marker.pid != pid; });
    info.jvms.clear();
    info.jvm.clear();
    if (own != jvms.end()) {
        info.jvms = {*own};
        info.jvm = own->release;
        info.command = own->command;
        info.cut_stacks = own->cut_stacks;
        info.unnamed_frames = own->unnamed_frames;
        return part;
    }
    for (const RecordedJvm& jvm : jvms) {
        info.cut_stacks -= std::min(info.cut_stacks, jvm.cut_stacks);
        info.unnamed_frames -= std::min(info.unnamed_frames, jvm.unnamed_frames);
    }
    return part;
}

}  // namespace perf_java
