#pragma once

#include <functional>
#include <map>
#include <memory>

#include "formats/perf_data/perf_source.h"
#include "record/recorder.h"
#include "record/samplers/perf/perf_process.h"
#include "stacks/jvm_watch.h"

namespace perf_java {

/// What perf records: a process, and the JVMs in and under it.
struct PerfTarget {
    pid_t pid = 0;
    std::function<bool()> is_running;
    /// Whether the samples carry stack snapshots.
    bool snapshots = false;
    /// Its JVMs will exit, and nothing holds them, so each sample must be named at once.
    bool is_hurried = false;
    std::map<pid_t, std::shared_ptr<JvmWatch>> watches;
    /// Optional. Adds to the watches the JVMs that have reported by themselves.
    std::function<void(PerfTarget&)> admit_jvms;
    /// Optional. A watch for a sampled process that has none, or null if it is no JVM.
    std::function<std::shared_ptr<JvmWatch>(pid_t)> find_jvm;
};

/// Feeds perf's samples to a PerfStream, each as soon as the code at its time is known.
class PerfRecorder : public Recorder {
public:
    /// Returns once perf samples.
    PerfRecorder(PerfTarget target, const RecordOptions& options);

    bool pump() override;
    const Profile& profile() override { return stream_.profile(); }
    Profile snapshot() override;
    Profile take() override;
    std::optional<Error> early_end() const override { return early_end_; }
    Profile finish() override;
    std::optional<Error> data_failure() const override { return stream_.data_failure(); }

private:
    PerfStreamOptions stream_options(const RecordOptions& options);
    std::shared_ptr<const JavaSource> source_of(pid_t pid);
    PerfProcess::Progress read_perf(std::chrono::nanoseconds timeout);
    Profile with_news(Profile profile);
    void drop_ended_jvms(std::chrono::nanoseconds drained);

    PerfTarget target_;
    std::string event_;
    PerfStream stream_;
    std::unique_ptr<PerfProcess> perf_;
    bool perf_has_ended_ = false;
    std::optional<Error> early_end_;
    /// When each JVM was first seen to have ended.
    std::map<pid_t, std::chrono::nanoseconds> ended_;
    std::chrono::nanoseconds next_liveness_check_{};
    /// What the JVMs have to add to the next profile.
    ProfileInfo news_;
    uint64_t samples_taken_ = 0;
};

}  // namespace perf_java
