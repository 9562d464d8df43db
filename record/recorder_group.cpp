#include "record/recorder_group.h"

#include <fmt/core.h>

#include <algorithm>

#include "os/status.h"
#include "os/text.h"
#include "profile/running_time.h"
#include "profile/tracks.h"
#include "record/samplers/samplers.h"

namespace perf_java {
namespace {

/// Losses and warnings belong to the whole recording, so each is made to say which event it is about.
void name_events_in_faults(std::span<Profile> profiles) {
    uint64_t lost = 0;
    std::vector<std::string> lines;
    for (const Profile& profile : profiles) {
        const ProfileInfo& info = profile.info;
        for (const std::string& line : info.warnings) {
            const bool is_common = std::ranges::all_of(profiles, [&](const Profile& other) {
                return std::ranges::count(other.info.warnings, line) > 0;
            });
            lines.push_back(is_common || line.starts_with(info.event + " ")
                                ? line
                                : fmt::format("{}: {}", info.event, line));
        }
        if (info.lost_samples > 0) {
            lines.push_back(
                fmt::format("{}: {} samples were lost", info.event, with_commas(info.lost_samples)));
        }
        lost += info.lost_samples;
    }
    for (Profile& profile : profiles) {
        profile.info.lost_samples = lost;
        profile.info.warnings = lines;
    }
}

}  // namespace

RecorderGroup::RecorderGroup(RecordPlan plan, const Start& start) : plan_{std::move(plan)} {
    const auto note_end = [this] {
        const std::scoped_lock lock{mutex_};
        ++ended_;
        changed_.notify_one();
    };
    const auto missing = plan_.start_each([&](const RecordOptions& options) {
        const MemoryToBegin claim;
        if (plan_.events.size() == 1) {
            only_ = start(options);
        } else {
            members_.push_back(
                {options, std::make_unique<RecorderThread>([&] { return start(options); }, note_end)});
        }
    });
    for (const auto& [event, cause] : missing) {
        missing_events_.push_back(fmt::format("{} is not recorded: {}", event, cause.what()));
        print_note(fmt::format("Going on without {}: {}. {}", event, cause.what(), cause.fix()));
    }
    for (const std::string& event : plan_.events) {
        const std::string stand_in = plan_.stand_in_for(event);
        if (std::ranges::any_of(members_,
                                [&](const Member& member) { return member.options.event == stand_in; })) {
            print_status(fmt::format("Recording {} too, from the samples of {}", event, stand_in));
        }
    }
}

bool RecorderGroup::pump() {
    const auto profile_bytes = [this] {
        uint64_t bytes = only_ ? only_->profile_bytes() : 0;
        for (const Member& member : members_) {
            bytes += member.thread->profile_bytes();
        }
        return bytes;
    };
    if (!memory_.may_go_on(profile_bytes)) {
        return false;
    }
    if (only_) {
        return only_->pump();
    }
    std::unique_lock lock{mutex_};
    return !changed_.wait_for(lock, std::chrono::milliseconds{50}, [&] { return ended_ == members_.size(); });
}

void RecorderGroup::look_at_progress(const std::function<void(const Profile&)>& look) {
    if (only_) {
        look(only_->profile());
    }
    for (const Member& member : members_) {
        member.thread->ask([&](Recorder& recorder) { look(recorder.profile()); }).get();
    }
}

std::optional<Error> RecorderGroup::early_end() {
    std::optional<Error> cause = only_ ? only_->early_end() : std::nullopt;
    for (const Member& member : members_) {
        member.thread->ask([&](Recorder& recorder) { cause = cause ? cause : recorder.early_end(); }).get();
    }
    return cause ? cause : memory_.shortage();
}

std::vector<Profile> RecorderGroup::gather(Profile (Recorder::*give)(), decltype(&RecorderThread::ask) ask) {
    std::vector<Profile> profiles;
    if (only_) {
        profiles.push_back(std::invoke(give, only_));
        warn_of_shortage(profiles.front());
        std::ranges::move(only_->other_tracks(), std::back_inserter(profiles));
        return profiles;
    }
    profiles.resize(members_.size());
    const StackTables tables;
    std::mutex tables_mutex;
    std::vector<std::future<void>> answers;
    answers.reserve(members_.size());
    for (size_t index = 0; index < members_.size(); ++index) {
        // A recorder's tables may go on growing, so its own thread copies from them.
        answers.push_back(std::invoke(ask, members_[index].thread, [&, index](Recorder& recorder) {
            const Profile own = std::invoke(give, recorder);
            const std::scoped_lock lock{tables_mutex};
            profiles[index] = copied_to(tables, own);
        }));
    }
    std::ranges::for_each(answers, &std::future<void>::wait);
    for (size_t index = 0; index < members_.size(); ++index) {
        const RecordOptions& options = members_[index].options;
        const std::optional<Error> failure = failure_of([&] { answers[index].get(); });
        // A recorder that never had a JVM does not know its event.
        if (Profile& profile = profiles[index]; profile.info.event.empty()) {
            const ProfileInfo info = profile.info;
            profile = Profile{metrics_of_event(options.event), options.detail, tables};
            profile.info = info;
        }
        // The name that the user gave, and not perf's for it.
        profiles[index].info.event = options.event;
        if (failure) {
            profiles[index].info.warn(fmt::format("{}: {}", cut_short_warning, failure->what()));
        }
        warn_of_shortage(profiles[index]);
    }
    return as_tracks(std::move(profiles));
}

void RecorderGroup::warn_of_shortage(Profile& profile) const {
    if (memory_.shortage()) {
        profile.info.warn(fmt::format("{}: memory was running out", cut_short_warning));
    }
}

std::vector<Profile> RecorderGroup::as_tracks(std::vector<Profile> profiles) const {
    name_events_in_faults(profiles);
    std::ranges::copy(missing_events_, std::back_inserter(profiles.front().info.warnings));
    // The agent's pauses are exact, and it comes last.
    const auto marked = std::ranges::find_if(profiles.rbegin(), profiles.rend(), [](const Profile& profile) {
        return !profile.info.markers.empty();
    });
    if (marked != profiles.rend()) {
        profiles.front().info.markers = marked->info.markers;
    }
    align(profiles);
    const auto recorded = [&](const std::string& event) {
        const auto member =
            std::ranges::find(members_, event, [](const Member& one) { return one.options.event; });
        return member == members_.end() ? nullptr : &profiles[member - members_.begin()];
    };
    std::vector<std::optional<Profile>> derived;
    for (const std::string& event : plan_.events) {
        const Profile* wall = recorded(plan_.stand_in_for(event));
        derived.push_back(wall != nullptr ? std::optional{running_time_of(*wall, event)} : std::nullopt);
    }
    std::vector<Profile> tracks;
    for (size_t index = 0; index < plan_.events.size(); ++index) {
        std::optional<Profile>& from_wall = derived[index];
        if (Profile* track = from_wall ? &*from_wall : recorded(plan_.events[index])) {
            tracks.push_back(std::move(*track));
        }
    }
    return tracks;
}

std::unique_ptr<RecorderGroup> start_recording(const Jvm& jvm, const RecordPlan& plan,
                                               SamplerChoices* samplers) {
    return std::make_unique<RecorderGroup>(plan, [&](const RecordOptions& options) {
        const bool shares = samplers != nullptr && !options.is_agent_event();
        return start_recording(jvm, options, shares ? &samplers->of(options) : nullptr);
    });
}

void run_recording(RecorderGroup& recorders, const Schedule& schedule, const Deliver& deliver,
                   const std::function<void()>& between_steps) {
    int64_t period = schedule.current_period();
    while (recorders.pump() && !schedule.is_over()) {
        if (const int64_t now = schedule.current_period(); now != period) {
            deliver(recorders.take(), std::exchange(period, now));
        }
        if (between_steps) {
            between_steps();
        }
    }
    deliver(recorders.finish(), period);
}

}  // namespace perf_java
