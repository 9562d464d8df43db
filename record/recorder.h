#pragma once

#include <ctime>
#include <functional>
#include <memory>
#include <optional>

#include "os/clock.h"
#include "os/error.h"
#include "profile/profile.h"
#include "record/memory_guard.h"
#include "record/record_options.h"

namespace perf_java {

class SamplerChoice;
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
    /// of a second, and lack what is known only at an end: open waits, GC pauses, and what is garbage.
    virtual const Profile& profile() = 0;
    /// About how much memory those samples hold. It must be cheap.
    virtual uint64_t profile_bytes() { return bytes_of(profile()); }
    /// All that `take` would give, while the recording keeps its samples.
    virtual Profile snapshot() = 0;

    /// Gives those samples away and goes on with none, so that no sample is lost or given twice.
    virtual Profile take() = 0;
    /// Ends the recording, and gives the samples since the last `take`.
    virtual Profile finish() = 0;
    /// After `finish`: the other tracks of a perf.data that has several events.
    virtual std::vector<Profile> other_tracks() { return {}; }
    /// After `finish`: why the recording ended before its target did, and before it was asked to.
    virtual std::optional<Error> early_end() const { return std::nullopt; }

    /// Why the file at `data_path` was given up, as on a full disk.
    virtual std::optional<Error> data_failure() const { return std::nullopt; }
};

/// Returns once samples are being taken. Prints notes on what limits them, and throws if there can be none.
/// Recordings of several JVMs share their `samplers`.
std::unique_ptr<Recorder> start_recording(const Jvm& jvm, const RecordOptions& options,
                                          SamplerChoice* samplers = nullptr);

/// For an event of the agent's. Throws UsageError if the options rule that out.
void require_agent(const RecordOptions& options);

RecordedJvm recorded_jvm(const Jvm& jvm);

/// Adds to a profile's info what a recorder does not know: the JVM, its main class and the host.
void describe_target(ProfileInfo& info, const Jvm& jvm);

/// When a recording ends, and where it is cut into periods. Every JVM of one command shares it.
struct Schedule {
    std::optional<std::chrono::nanoseconds> duration;
    std::optional<std::chrono::nanoseconds> every;
    std::chrono::nanoseconds start = monotonic_now();
    std::chrono::system_clock::time_point start_date = std::chrono::system_clock::now();

    std::chrono::nanoseconds elapsed() const { return monotonic_now() - start; }
    /// Also true after Ctrl-C.
    bool is_over() const;
    /// Counts from 0.
    int64_t current_period() const { return every ? elapsed() / *every : 0; }
    std::time_t date_of(int64_t period) const;
};

/// Such as "12 s of 30".
std::string describe_elapsed(const Schedule& schedule);

}  // namespace perf_java
