#pragma once

#include <functional>
#include <map>
#include <memory>
#include <set>

#include "record/audit.h"
#include "record/recorder.h"
#include "stacks/converter.h"
#include "stacks/jvm_watch.h"

namespace perf_java {

/// What a sampler records: a process, and the JVMs in and under it.
struct RecordedTarget {
    std::function<bool()> is_running;
    /// Its JVMs will exit, and nothing holds them, so each sample must be named at once.
    bool is_hurried = false;
    std::map<pid_t, std::shared_ptr<JvmWatch>> watches;
    /// Optional. Adds to the watches the JVMs that have reported by themselves.
    std::function<void(RecordedTarget&, SampleSource&)> admit_jvms;
    /// Optional. A watch for a sampled process that has none, or null if it is no JVM.
    std::function<std::shared_ptr<JvmWatch>(pid_t)> find_jvm;
};

/// Feeds a sampler's records to a Converter, each as soon as the code at its time is known.
class SampleRecorder : public Recorder {
public:
    SampleRecorder(std::unique_ptr<SampleSource> source, RecordedTarget target, const RecordOptions& options);

    bool pump() override;
    const Profile& profile() override { return converter_.so_far().completed(0); }
    uint64_t profile_bytes() override { return bytes_of(converter_.unsettled_track()); }
    Profile snapshot() override;
    Profile take() override;
    Profile finish() override;
    std::vector<Profile> other_tracks() override { return std::exchange(other_tracks_, {}); }
    std::optional<Error> early_end() const override { return early_end_; }
    std::optional<Error> data_failure() const override;

private:
    void convert(const RawRecord& record);
    void find_jvm(pid_t pid);
    void collect_from(JvmWatch& watch);
    void keep_up_with_jvms();
    Profile first_track(Recording recording);
    Profile take_converted();
    void drop_ended_jvms(std::chrono::nanoseconds converted_until);

    RecordedTarget target_;
    std::unique_ptr<SampleSource> source_;
    Converter converter_;
    Audit audit_;
    /// Finding a JVM is slow, so each process is asked about once in a `pump`.
    std::set<pid_t> asked_pids_;
    bool source_has_ended_ = false;
    std::optional<Error> early_end_;
    /// When each JVM was first seen to have ended.
    std::map<pid_t, std::chrono::nanoseconds> ended_;
    std::chrono::nanoseconds next_liveness_check_{};
    std::chrono::nanoseconds next_look_at_target_{};
    /// For the next profile.
    ProfileInfo pauses_and_warnings_;
    /// A perf.data has all the events that perf was given, and so must the other outputs.
    bool keeps_every_track_;
    std::vector<Profile> other_tracks_;
    bool is_in_haste_ = false;
    /// Earlier samples are from before the recording. Under a command, they are of our own code before its
    /// exec.
    uint64_t first_time_ = 0;
    /// Each that has been watched, until the end of the period in which it has ended.
    std::map<pid_t, RecordedJvm> jvms_;
};

}  // namespace perf_java
