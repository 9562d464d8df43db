#pragma once

#include <memory>
#include <optional>

#include "os/error.h"
#include "profile/profile.h"
#include "record/record_options.h"

namespace perf_java {

struct Jvm;

/// How the warning begins in a profile whose sampler died.
constexpr std::string_view cut_short_warning = "The recording is cut short";

/// A running recording. Use it on the thread that started it, since perf dies with that thread.
class Recorder {
public:
    virtual ~Recorder() = default;

    /// Takes in what has arrived, waiting a tenth of a second at most. False once the target has ended.
    virtual bool pump() = 0;
    /// The samples since the start or the last `take`, for a progress line. They lag the target by a fraction
    /// of
    /// a second, and lack what is known only at an end: open waits, GC pauses, and what is garbage.
    virtual const Profile& profile() = 0;
    /// What `take` would give, with all its care, while the recording keeps its samples.
    virtual Profile snapshot() = 0;

    /// Gives those samples away and goes on with none, so that no sample is lost or given twice.
    virtual Profile take() = 0;
    /// Ends the recording, and gives the samples since the last `take`.
    virtual Profile finish() = 0;
    /// After `finish`: why the recording ended before its target did, and before it was asked to.
    virtual std::optional<Error> early_end() const { return std::nullopt; }

    /// Why the file at `data_path` was given up, as on a full disk.
    virtual std::optional<Error> data_failure() const { return std::nullopt; }
};

/// Returns once samples are being taken. Prints notes on what limits them, and throws if there can be none.
std::unique_ptr<Recorder> start_recording(const Jvm& jvm, const RecordOptions& options);

/// Adds to a profile's info what a recorder does not know: the JVM, its main class and the host.
void describe_target(ProfileInfo& info, const Jvm& jvm);

}  // namespace perf_java
