#pragma once

#include "record/memory_guard.h"
#include "record/record_plan.h"
#include "record/recorder_thread.h"

namespace perf_java {

class SamplerChoices;

/// A running recording of a plan's events. It is used as a Recorder is, and gives Tracks.
///
/// Each event has a Recorder. If there are several, each has a thread too, so that none waits for another. An
/// event that cannot start, or that fails later, is named in a warning, and the others go on.
class RecorderGroup {
public:
    using Start = std::function<std::unique_ptr<Recorder>(const RecordOptions&)>;

    /// Throws if no event starts.
    RecorderGroup(RecordPlan plan, const Start& start);

    /// False once every event has ended, or memory runs short.
    bool pump();
    /// Calls `look` with each recorder's `profile`, in turn.
    void look_at_progress(const std::function<void(const Profile&)>& look);
    std::vector<Profile> snapshot() { return gather(&Recorder::snapshot, &RecorderThread::ask); }
    std::vector<Profile> take() { return gather(&Recorder::take, &RecorderThread::ask); }
    std::vector<Profile> finish() { return gather(&Recorder::finish, &RecorderThread::ask_last); }
    std::optional<Error> early_end();
    std::optional<Error> data_failure() const { return only_ ? only_->data_failure() : std::nullopt; }

private:
    struct Member {
        RecordOptions options;
        std::unique_ptr<RecorderThread> thread;
    };

    std::vector<Profile> gather(Profile (Recorder::*give)(), decltype(&RecorderThread::ask) ask);
    void warn_of_shortage(Profile& profile) const;
    std::vector<Profile> as_tracks(std::vector<Profile> profiles) const;

    const RecordPlan plan_;
    std::vector<std::string> missing_events_;
    MemoryGuard memory_;
    std::mutex mutex_;
    std::condition_variable changed_;
    size_t ended_ = 0;
    /// One or the other.
    std::unique_ptr<Recorder> only_;
    std::vector<Member> members_;
};

/// Starts the plan's events in a running JVM. Recordings of several JVMs share their `samplers`.
std::unique_ptr<RecorderGroup> start_recording(const Jvm& jvm, const RecordPlan& plan,
                                               SamplerChoices* samplers = nullptr);

/// Takes one period's samples, which may be none.
using Deliver = std::function<void(std::vector<Profile> tracks, int64_t period)>;

/// Runs `recorders` until their target or the schedule ends. Calls `between_steps` several times a second.
void run_recording(RecorderGroup& recorders, const Schedule& schedule, const Deliver& deliver,
                   const std::function<void()>& between_steps = {});

}  // namespace perf_java
