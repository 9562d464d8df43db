#pragma once

#include <chrono>
#include <functional>

#include "os/error.h"
#include "profile/profile_info.h"
#include "stacks/raw_records.h"

namespace perf_java {

class ChainWriter;
class Fd;
struct Jvm;

/// What a source knows of its samples. It is whole by the first record.
struct SourceInfo {
    struct Track {
        std::string event;
        double frequency_hz = 0;
        /// Its weights are the times between switch records, and not the samples' periods.
        bool measures_switches = false;
        /// Its waits come with their weights, as samples and WaitRecords.
        bool weighs_waits = false;
    };

    /// For messages. If it is a path, a file of saved names is looked for beside it.
    std::string name;
    /// Never empty.
    std::vector<Track> tracks{1};
    SampledHost host;
    /// The main class, the jar or the program that was run.
    std::string command;
    bool samples_kernel = false;
    /// Whether a sample is a matter of chance, so that their sum may miss the true count by some times its
    /// square root. Otherwise each thread has a counter that fires when it is full.
    bool samples_by_chance = false;
    /// Whether times are on CLOCK_MONOTONIC, as a journal's are.
    bool is_monotonic = false;
    /// When a live source began to sample.
    std::chrono::nanoseconds start{};
    /// What to add to a time to get the time since 1970.
    std::optional<std::chrono::nanoseconds> epoch_offset;
};

/// Gives typed records in the order of their times. A live sampler and a perf.data file are both one.
///
/// Records wait inside until they are asked for, since the code at their time may not be known yet. A source
/// gives them unasked only if there is no more room, or no reason to wait.
class SampleSource {
public:
    using Sink = std::function<void(const RawRecord&)>;
    /// Sees the samples that are about to be given, and may set their `unwound`.
    using Preview = std::function<void(std::span<RawRecord>)>;
    struct Progress {
        /// Every record up to this time has been taken in.
        std::chrono::nanoseconds complete_until{};
        bool has_ended = false;
    };

    virtual ~SampleSource() = default;

    const SourceInfo& info() const { return info_; }
    void give_to(Sink sink, Preview preview = {}) {
        sink_ = std::move(sink);
        preview_ = std::move(preview);
    }

    /// Waits up to `timeout` for more.
    virtual Progress take_in(std::chrono::nanoseconds timeout) = 0;
    /// Gives the records up to `time`. One that arrives later still counts.
    virtual void give_until(std::chrono::nanoseconds time) = 0;
    virtual void give_rest() = 0;

    /// Gives the waits that are still open, up to now. Unless `is_final`, a short one is left to its end.
    virtual void settle_waits(bool /*is_final*/) {}

    /// For a source that weighs its samples itself: adds to a copy of its track what is known only at an end.
    virtual void complete(Profile& /*profile*/) {}
    /// The profile that was completed last has been given away.
    virtual void begin_period() {}

    /// For a source that samples from inside: a JVM of the recorded command, which waits on this connection
    /// for its first request.
    virtual void add_starting_jvm(const Jvm& /*jvm*/, const Fd& /*connection*/) {}

    /// Asks a live source for its samples within milliseconds, at some cost, or no longer.
    virtual void hurry(bool /*is_wanted*/) {}
    /// Tells whether the source will follow them with each sample of that JVM.
    virtual bool use_heap_paths(pid_t /*pid*/, const HeapPaths& /*paths*/) { return false; }
    /// Ends the sampling and takes in what is left. Gives the cause if the sampler has failed.
    virtual std::optional<Error> stop() { return std::nullopt; }
    /// Where the named stacks go if this source keeps its samples in a file too.
    virtual ChainWriter* chain_writer() { return nullptr; }

    /// What is wrong with the records since `forget_warnings`, one line each.
    virtual std::vector<std::string> warnings() const = 0;
    virtual void forget_warnings() = 0;
    /// Puts them first, since they are often the cause of the others.
    void add_warnings(ProfileInfo& info) const {
        const std::vector<std::string> lines = warnings();
        info.warnings.insert(info.warnings.begin(), lines.begin(), lines.end());
    }

protected:
    SourceInfo info_;
    Sink sink_;
    Preview preview_;
};

}  // namespace perf_java
