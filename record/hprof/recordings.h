#pragma once

#include <future>
#include <semaphore>

#include "attach/find/jvm.h"
#include "record/hprof/options.h"
#include "record/hprof/trace_tally.h"
#include "record/recorder_thread.h"

namespace perf_java::hprof {

/// One of perf-java's recorders, as the source of one section. It runs on a thread of its own.
///
/// A recorder that fails costs only its section, and leaves a warning.
class SectionRecording {
public:
    using Start = std::function<std::unique_ptr<Recorder>()>;

    /// How the last dump gets what is left. To finish a recording of calls would restore every class, in a
    /// JVM that is about to exit. So that one gives a snapshot, and lasts until the agent tells of the exit.
    enum class LastDump : uint8_t { finishes, takes_snapshot };

    /// Returns at once, since a recorder may wait for the JVM to start. `option` names it in warnings.
    SectionRecording(std::string option, Start start, TraceTally tally, double cutoff,
                     LastDump last_dump = LastDump::finishes);

    /// Returns once the recorder has ended by itself or has failed to start, or after `timeout`.
    void await_end(std::chrono::nanoseconds timeout) {
        static_cast<void>(has_ended_.try_acquire_for(timeout));
    }

    /// Has the recorder give away what it has. The last time, that includes what is under way.
    void ask(bool is_last);
    bool has_answered(std::chrono::nanoseconds timeout) const;
    /// Adds the answer to the next section.
    void add_answer(const TraceTally::NumberThread& number_thread);

    struct Section {
        /// Nothing if the recorder did not start.
        std::optional<Ranking> ranking;
        /// What the section leaves out by design, and what has gone wrong.
        std::vector<std::string> remarks;
        std::vector<std::string> warnings;
    };
    Section take(TraceTable& traces);

private:
    void warn(std::string_view text);

    const std::string option_;
    TraceTally tally_;
    const double cutoff_;
    const LastDump last_dump_;
    std::binary_semaphore has_ended_{0};
    uint64_t lost_ = 0;
    ProfileInfo warnings_;
    Profile answer_;
    std::future<void> asked_;
    std::unique_ptr<RecorderThread> thread_;
    std::future<std::unique_ptr<RecorderThread>> starting_;
};

/// Each takes a connection to the agent of a JVM that has yet to start. `memory` is its /proc/self/mem.
std::unique_ptr<SectionRecording> record_cpu_samples(const Jvm& jvm, Fd agent, Fd memory,
                                                     const Options& options);
std::unique_ptr<SectionRecording> record_cpu_times(const Jvm& jvm, Fd agent, const Options& options);
std::unique_ptr<SectionRecording> record_monitor_time(const Jvm& jvm, Fd agent, const Options& options);

}  // namespace perf_java::hprof
