#include "record/recorder_group.h"

#include <utility>

namespace perf_java {

bool RecorderGroup::pump() {
    while (auto member = next_member_(std::chrono::milliseconds{members_.empty() ? 100 : 0})) {
        members_.push_back(std::move(member));
    }
    std::erase_if(members_, [&](const std::unique_ptr<Recorder>& member) {
        const bool has_ended = !member->pump();
        if (has_ended) {
            combine(left_, member->finish());
            early_end_ = early_end_ ? early_end_ : member->early_end();
        }
        return has_ended;
    });
    return is_running_();
}

const Profile& RecorderGroup::profile() {
    snapshot_ = left_;
    for (const auto& member : members_) {
        combine(snapshot_, member->profile());
    }
    return snapshot_ ? *snapshot_ : snapshot_.emplace();
}

Profile RecorderGroup::gather(Profile (Recorder::*end)(), std::optional<Profile> all) {
    for (const auto& member : members_) {
        combine(all, (*member.*end)());
    }
    return all ? std::move(*all) : Profile{};
}

}  // namespace perf_java
