#include "record/hprof/recordings.h"

#include <fmt/core.h>

#include "record/sample_recorder.h"
#include "record/samplers/agent/agent_events.h"
#include "record/samplers/samplers.h"

namespace perf_java::hprof {
namespace {

using Amount = TraceTally::Amount;

/// The agent only runs the timers. All else is read from the JVM's memory.
std::unique_ptr<Recorder> sample_starting_jvm(const Jvm& jvm, const Fd& agent, Fd memory,
                                              const RecordOptions& options) {
    if (jvm.libjvm.empty()) {
        throw Error{"The JVM must be dumpable, and /proc must be that of its pid namespace"};
    }
    const auto sampler = fitting_samplers(options).front()->open(options, false);
    const auto watch = std::make_shared<JvmWatch>(jvm);
    if (failure_of([&] { watch->read_memory(); })) {
        watch->read_memory(std::move(memory));
    }
    std::unique_ptr<SampleSource> source = sampler->start({.pid = jvm.pid, .snapshots = true}, options);
    source->add_starting_jvm(jvm, agent);
    return std::make_unique<SampleRecorder>(
        std::move(source),
        RecordedTarget{.is_running = [jvm] { return is_running(jvm); }, .watches = {{jvm.pid, watch}}},
        options);
}

/// The sampler's rate is a whole number, and the kernel limits it. So a count is the CPU time in intervals,
/// and what is left over goes to the next stack.
TraceTally::Weigh count_intervals(std::chrono::nanoseconds interval) {
    return [interval = static_cast<uint64_t>(interval.count()),
            rest = static_cast<uint64_t>(interval.count() / 2)](
               std::span<const uint64_t> samples_and_time) mutable {
        rest += samples_and_time[1];
        const uint64_t count = rest / interval;
        rest %= interval;
        return Amount{count, count};
    };
}

/// These threads wait all their lives, and would double the total of a program with one thread of its own.
bool is_jdk_at_its_chores(const Profile& profile, const Sample& sample) {
    const std::string_view thread = profile.text(profile.threads()[sample.thread].name);
    const std::string_view type =
        profile.text(profile.frames()[profile.stacks()[sample.stack].frame].class_signature);
    return (thread == "Common-Cleaner" || thread == "Finalizer" || thread == "Reference Handler") &&
           (type.starts_with("Ljava/") || type.starts_with("Ljdk/"));
}

/// A std::function must be copyable.
std::shared_ptr<Fd> shared_fd(Fd fd) {
    return std::make_shared<Fd>(std::move(fd));
}

SectionRecording::Start agent_event_starter(const Jvm& jvm, Fd agent, const RecordOptions& options) {
    return [jvm, agent = shared_fd(std::move(agent)), options] {
        return record_agent_events(std::move(*agent), recorded_jvm(jvm), options);
    };
}

}  // namespace

SectionRecording::SectionRecording(std::string option, Start start, TraceTally tally, double cutoff,
                                   LastDump last_dump)
    : option_{std::move(option)}, tally_{std::move(tally)}, cutoff_{cutoff}, last_dump_{last_dump} {
    starting_ = std::async(std::launch::async, [this, start = std::move(start)] {
        try {
            return std::make_unique<RecorderThread>(start, [this] { has_ended_.release(); });
        } catch (const std::exception&) {
            has_ended_.release();
            throw;
        }
    });
}

void SectionRecording::warn(std::string_view text) {
    warnings_.warn(fmt::format("{}: {}", option_, text));
}

void SectionRecording::ask(bool is_last) {
    try {
        if (starting_.valid()) {
            thread_ = starting_.get();
        }
    } catch (const std::exception& failure) {
        warn(fmt::format("Nothing is recorded. {}", as_error(failure).what()));
    }
    if (thread_ && is_last && last_dump_ == LastDump::finishes) {
        asked_ = thread_->ask_last([this](Recorder& recorder) { answer_ = recorder.finish(); });
    } else if (thread_) {
        asked_ = thread_->ask([this, is_last](Recorder& recorder) {
            answer_ = is_last ? recorder.snapshot() : recorder.take();
        });
    }
}

bool SectionRecording::has_answered(std::chrono::nanoseconds timeout) const {
    return !asked_.valid() || asked_.wait_for(timeout) == std::future_status::ready;
}

void SectionRecording::add_answer(const TraceTally::NumberThread& number_thread) {
    if (!asked_.valid()) {
        return;
    }
    try {
        asked_.get();
    } catch (const std::exception& failure) {
        return warn(fmt::format("{}: {}", cut_short_warning, as_error(failure).what()));
    }
    const Profile profile = std::exchange(answer_, Profile{});
    tally_.add(profile, number_thread);
    lost_ += profile.info.lost_samples;
    // They may hold numbers, and so differ each time.
    constexpr size_t most_warnings = 20;
    for (const std::string& warning : profile.info.warnings) {
        if (warnings_.warnings.size() < most_warnings) {
            warn(warning);
        }
    }
}

SectionRecording::Section SectionRecording::take(TraceTable& traces) {
    auto [ranking, omissions] = tally_.take(traces, cutoff_);
    Section section{.ranking = thread_ ? std::optional{std::move(ranking)} : std::nullopt};
    if (omissions.outside_java != 0) {
        section.remarks.push_back(
            fmt::format("{}: {} more fell outside Java code, as in the collector and the compilers", option_,
                        omissions.outside_java));
    }
    if (omissions.unseen != 0) {
        section.remarks.push_back(fmt::format(
            "{}: {} more were missed, or have no stack that could be walked", option_, omissions.unseen));
    }
    if (omissions.shortened != 0) {
        warn(fmt::format("There are too many traces, so a count of {} has only its innermost frame",
                         omissions.shortened));
    }
    if (const uint64_t lost = std::exchange(lost_, 0); lost != 0) {
        warn(fmt::format("{} events came too fast, and are lost", lost));
    }
    section.warnings = std::exchange(warnings_.warnings, {});
    return section;
}

std::unique_ptr<SectionRecording> record_cpu_samples(const Jvm& jvm, Fd agent, Fd memory,
                                                     const Options& options) {
    const int64_t interval_ms = options.interval.count();
    const RecordOptions sampling{.frequency_hz = static_cast<int>((1000 + interval_ms - 1) / interval_ms),
                                 .samplers = "timer",
                                 .use_agent = true};
    return std::make_unique<SectionRecording>(
        "cpu=samples",
        [jvm, agent = shared_fd(std::move(agent)), memory = shared_fd(std::move(memory)), sampling] {
            return sample_starting_jvm(jvm, Fd{std::move(*agent)}, std::move(*memory), sampling);
        },
        TraceTally{{options.depth, options.lineno, options.thread}, count_intervals(options.interval)},
        options.cutoff);
}

std::unique_ptr<SectionRecording> record_cpu_times(const Jvm& jvm, Fd agent, const Options& options) {
    const TraceDetail detail =
        options.cpu_old
            ? TraceDetail{.depth = 2, .has_lines = false}
            : TraceDetail{.depth = options.depth, .has_lines = false, .has_threads = options.thread};
    // The metrics are calls, self_time, total_time and latency. The old layout's time is with the callees.
    const size_t time = options.cpu_old ? 3 : 1;
    TraceTally tally{detail,
                     [time](std::span<const uint64_t> values) { return Amount{values[0], values[time]}; }};
    tally.is_weightless = is_jdk_at_its_chores;
    return std::make_unique<SectionRecording>(
        options.cpu_old ? "cpu=old" : "cpu=times",
        agent_event_starter(jvm, std::move(agent),
                            {.event = "calls", .calls = {.depth = std::max(detail.depth, 1U)}}),
        std::move(tally), options.cpu_old ? 0 : options.cutoff, SectionRecording::LastDump::takes_snapshot);
}

std::unique_ptr<SectionRecording> record_monitor_time(const Jvm& jvm, Fd agent, const Options& options) {
    return std::make_unique<SectionRecording>(
        "monitor=y", agent_event_starter(jvm, std::move(agent), {.event = "lock"}),
        TraceTally{{options.depth, options.lineno, options.thread},
                   [](std::span<const uint64_t> delay_and_waits) {
                       return Amount{delay_and_waits[1], delay_and_waits[0]};
                   }},
        options.cutoff);
}

}  // namespace perf_java::hprof
