#pragma once

#include <mutex>
#include <optional>
#include <set>
#include <string>

#include "attach/find/jvm.h"
#include "cli/output_flags.h"
#include "cli/record_status.h"
#include "os/error.h"
#include "profile/tracks.h"
#include "record/output_names.h"
#include "record/push.h"
#include "record/recorder_group.h"

namespace perf_java {

/// One period of one JVM's recording.
struct Delivery {
    std::vector<Profile> tracks;
    pid_t pid = 0;
    int64_t period = 0;
    std::time_t date = 0;
    std::optional<Error> data_failure;
};

/// Where `record` sends its profiles: files named by pattern, and a server. Several threads may deliver at
/// once.
class RecordOutputs {
public:
    explicit RecordOutputs(Flags& flags);

    /// Checks the flags and that every output can be written. `default_stem` names the page that is written
    /// when nothing else was asked for. For a perf.data, a list of perf's events becomes one.
    void prepare(const std::string& default_stem, bool has_many_jvms, RecordPlan& plan);

    std::optional<std::chrono::nanoseconds> every() const { return every_; }
    /// Adds what the outputs need of the recorder.
    RecordPlan fitted(RecordPlan plan, const Jvm& jvm, const Schedule& schedule) const;

    /// With `--every` a failure is printed and counted. Otherwise it is thrown, once the samples are kept
    /// somewhere else; so is a lack of samples, if this is the only JVM.
    void deliver(Delivery delivery, const Jvm& jvm);
    /// Prints it, and makes `finish` give false.
    void count_failure(const Error& failure);

    /// Writes the outputs that all JVMs share, and ends the push. False if anything was lost.
    bool finish(const Schedule& schedule);
    /// The two halves of `finish`. Pushing goes on in the background between them.
    bool finish_files(const Schedule& schedule);
    bool finish_push();

private:
    bool is_shared(const Output& output) const;
    bool is_split(const Output& output) const;
    void write(const Delivery& delivery, const Jvm* jvm);
    void write_files(const Delivery& delivery, const std::function<bool(const Output&)>& is_wanted,
                     const Jvm* pushed_for = nullptr);
    void check_patterns() const;

    OutputFlags flags_;
    std::optional<std::string> every_text_;
    std::optional<int> keep_;
    PushOptions push_;

    std::vector<Output> outputs_;
    std::optional<std::chrono::nanoseconds> every_;
    bool has_many_jvms_ = false;
    std::optional<Pusher> pusher_;

    std::mutex mutex_;
    std::optional<Retention> retention_;
    CombinedTracks shared_;
    std::set<std::string> warnings_printed_;
    bool has_samples_ = false;
    bool has_failed_ = false;
};

/// Writes pprof that only the caller can read. The names stay raw, so that a later command can choose.
void keep_for_report(Tracks tracks, const std::optional<MapOptions>& map, const std::string& path);

}  // namespace perf_java
