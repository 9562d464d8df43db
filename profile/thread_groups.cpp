#include "profile/thread_groups.h"

#include <map>
#include <numeric>

#include "profile/spelling.h"
#include "profile/units.h"

namespace perf_java {

std::optional<std::vector<Profile>> with_virtual_threads_grouped(Tracks tracks, SlowCallers slow_callers) {
    constexpr size_t most_shown = 100;
    // The tracks' units differ, so a thread weighs the sum of its shares.
    std::map<ThreadId, double> weights;
    for (const Profile& track : tracks) {
        for (size_t index = 0; index < track.samples().size(); ++index) {
            if (const ThreadId thread = track.samples()[index].thread; track.threads()[thread].is_virtual) {
                weights[thread] += percent_of(track.weight(index), track.total());
            }
        }
    }
    for (const Profile& track : slow_callers == SlowCallers::apart ? tracks : Tracks{}) {
        for (const Sample& sample : track.samples()) {
            if (sample.is_slow_call) {
                weights.erase(sample.thread);
            }
        }
    }
    if (weights.size() <= largest_group_shown_apart) {
        return std::nullopt;
    }
    StackTables tables = tracks.front();
    const auto group_of = [&](ThreadId thread, std::string_view name) {
        return tables.intern(Thread{tables.threads()[thread].pid, -1, tables.intern(name), true});
    };
    std::map<std::pair<int32_t, std::string>, std::vector<ThreadId>> pools;
    for (const auto& [thread, weight] : weights) {
        pools[{tables.threads()[thread].pid, thread_group_name(tables.text(tables.threads()[thread].name))}]
            .push_back(thread);
    }
    // The members of each row that would be shown, with their weight.
    std::vector<std::tuple<double, ThreadId, std::span<const ThreadId>>> rows;
    for (const auto& [pool, members] : pools) {
        if (members.size() > largest_group_shown_apart) {
            const double sum =
                std::accumulate(members.begin(), members.end(), 0.0,
                                [&](double so_far, ThreadId one) { return so_far + weights[one]; });
            rows.emplace_back(sum, group_of(members[0], pool.second), members);
            continue;
        }
        for (const ThreadId& member : members) {
            rows.emplace_back(weights[member], member, std::span{&member, 1});
        }
    }
    std::ranges::stable_sort(rows, std::greater{}, [](const auto& row) { return std::get<0>(row); });
    std::vector<ThreadId> shown(tables.threads().size());
    std::iota(shown.begin(), shown.end(), 0);
    for (size_t rank = 0; rank < rows.size(); ++rank) {
        const auto& [weight, row, members] = rows[rank];
        for (const ThreadId member : members) {
            shown[member] = rank < most_shown ? row : group_of(member, "[other virtual threads]");
        }
    }
    std::vector<Profile> result;
    for (const Profile& track : tracks) {
        Profile& grouped = result.emplace_back(track.emptied(track.metrics(), track.detail()));
        for (size_t index = 0; index < track.samples().size(); ++index) {
            Sample sample = track.samples()[index];
            sample.thread = shown[sample.thread];
            grouped.add(sample, track.values(index));
        }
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
