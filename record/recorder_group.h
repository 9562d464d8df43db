#pragma once

#include <chrono>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "profile/merge.h"
#include "record/recorder.h"

namespace perf_java {

/// Recorders that come and go, as one. All have the same metrics.
class RecorderGroup : public Recorder {
public:
    /// Gives a new member if one comes within the time, or else null.
    using NextMember = std::function<std::unique_ptr<Recorder>(std::chrono::nanoseconds timeout)>;

    RecorderGroup(NextMember next_member, std::function<bool()> is_running)
        : next_member_{std::move(next_member)}, is_running_{std::move(is_running)} {}

    bool pump() override;
    const Profile& profile() override;
    Profile snapshot() override { return gather(&Recorder::snapshot, left_); }
    Profile take() override { return gather(&Recorder::take, std::exchange(left_, {})); }
    Profile finish() override { return gather(&Recorder::finish, std::exchange(left_, {})); }

    std::optional<Error> early_end() const override { return early_end_; }

private:
    Profile gather(Profile (Recorder::*end)(), std::optional<Profile> all);

    NextMember next_member_;
    std::function<bool()> is_running_;
    std::vector<std::unique_ptr<Recorder>> members_;
    /// The samples of members that have left.
    std::optional<Profile> left_;
    std::optional<Profile> snapshot_;
    std::optional<Error> early_end_;
};

}  // namespace perf_java
