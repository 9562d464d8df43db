#include "record/combine.h"

#include <algorithm>

#include "profile/copier.h"

namespace perf_java {
namespace {

void combine_info(ProfileInfo& all, const ProfileInfo& part) {
    const auto end = std::max(all.start + all.duration, part.start + part.duration);
    all.start = std::min(all.start, part.start);
    all.start_since_epoch = std::min(all.start_since_epoch, part.start_since_epoch);
    all.duration = end - all.start;
    all.jvm = all.jvm == part.jvm ? all.jvm : "";
    all.command = all.command == part.command ? all.command : "several JVMs";
}

/// These count even for a part that has no samples, since they may be why.
void add_faults_and_markers(ProfileInfo& all, const ProfileInfo& part) {
    all.lost_samples += part.lost_samples;
    all.cut_stacks += part.cut_stacks;
    all.unnamed_frames += part.unnamed_frames;
    all.markers.insert(all.markers.end(), part.markers.begin(), part.markers.end());
    for (const std::string& warning : part.warnings) {
        if (std::ranges::count(all.warnings, warning) == 0) {
            all.warnings.push_back(warning);
        }
    }
}

}  // namespace

void combine(std::optional<Profile>& all, const Profile& part) {
    if (!all || all->samples().empty()) {
        const ProfileInfo earlier = all ? all->info : ProfileInfo{};
        all.emplace(part.metrics(), part.detail()).info = part.info;
        add_faults_and_markers(all->info, earlier);
    } else {
        if (!part.samples().empty()) {
            combine_info(all->info, part.info);
        }
        add_faults_and_markers(all->info, part.info);
    }
    Copier copier{part, *all};
    for (size_t i = 0; i < part.samples().size(); ++i) {
        const Sample& sample = part.samples()[i];
        all->add({copier.stack(sample.stack), copier.thread(sample.thread), sample.time}, part.values(i));
    }
}

Profile copy_of(const Profile& profile) {
    std::optional<Profile> copy;
    combine(copy, profile);
    return std::move(*copy);
}

}  // namespace perf_java
