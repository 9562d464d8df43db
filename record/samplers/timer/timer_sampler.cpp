#include "record/samplers/timer/timer_sampler.h"

#include <ctime>
#include <random>

#include "attach/load/attach.h"
#include "os/clock.h"
#include "os/mappings.h"
#include "os/process_rights.h"
#include "os/status.h"
#include "record/samplers/snapshot_source.h"
#include "record/samplers/timer/polled_waits.h"
#include "record/samplers/timer/timed_jvm.h"
#include "stacks/jvm_code.h"

namespace perf_java {

namespace {

/// The kernel looks at a thread's timers only at its ticks.
int reachable_rate(int frequency_hz) {
    timespec tick{};
    clock_getres(CLOCK_MONOTONIC_COARSE, &tick);
    return static_cast<int>(
        std::min<long>(frequency_hz, (1'000'000'000 + tick.tv_nsec / 2) / std::max<long>(tick.tv_nsec, 1)));
}

perf_event_attr clock_at(int frequency_hz) {
    perf_event_attr counter{.type = PERF_TYPE_SOFTWARE, .config = PERF_COUNT_SW_CPU_CLOCK};
    counter.sample_freq = frequency_hz;
    counter.exclude_kernel = 1;
    return counter;
}

class TimerSource final : public SnapshotSource {
public:
    TimerSource(const SampledProcess& process, const RecordOptions& options)
        : SnapshotSource{options, clock_at(reachable_rate(options.frequency_hz))},
          interval_{1'000'000'000 / reachable_rate(options.frequency_hz)},
          is_wall_{event_named(options.event).measures_switches()},
          keeps_snapshots_{process.snapshots},
          is_for_one_jvm_{process.jvm != nullptr} {
        if (const int rate = reachable_rate(options.frequency_hz); rate < options.frequency_hz) {
            print_note(fmt::format("Sampling at {} Hz, since this kernel's timers go no faster", rate));
        }
        if (process.jvm != nullptr) {
            add(*process.jvm, connect_own_agent(*process.jvm, AttachJob::sample), true);
            info_.start = monotonic_now();
        }
    }

    void add_starting_jvm(const Jvm& jvm, const Fd& connection) override {
        branch_connection(connection, [&](Fd branch) { add(jvm, std::move(branch), false); });
    }

    Progress take_in(std::chrono::nanoseconds timeout) override {
        const auto deadline =
            monotonic_now() + std::min<std::chrono::nanoseconds>(timeout, is_wall_ && is_hurried_
                                                                              ? std::chrono::milliseconds{2}
                                                                              : SnapshotInbox::round_time);
        for (; is_wall_ && has_given_ && next_round_ < deadline; look_at_threads()) {
            std::this_thread::sleep_for(next_round_ - monotonic_now());
        }
        std::vector<pid_t> ended;
        for (auto& [pid, jvm] : jvms_) {
            if (!keep_up(jvm)) {
                jvm.timed->stop();
                ended.push_back(pid);
            }
        }
        SnapshotInbox::Delivery delivery = inbox_.take(deadline - monotonic_now());
        hold_all(delivery);
        for (const pid_t pid : ended) {
            settle(jvms_.at(pid));
            forget_mappings(pid);
            jvms_.erase(pid);
        }
        return {jvms_.empty() ? monotonic_now() : delivery.complete_until, is_for_one_jvm_ && failure_};
    }

    void give_until(std::chrono::nanoseconds time) override {
        SnapshotSource::give_until(time);
        has_given_ = true;
    }

    void hurry(bool is_wanted) override {
        is_hurried_ = is_wanted;
        for (auto& [pid, jvm] : jvms_) {
            jvm.timed->hurry(is_wanted);
        }
    }

    bool use_heap_paths(pid_t pid, const HeapPaths& paths) override {
        const auto found = jvms_.find(pid);
        if (found != jvms_.end()) {
            found->second.timed->use_heap_paths(paths);
        }
        return found != jvms_.end();
    }

    void settle_waits(bool is_final) override {
        if (is_final && is_wall_) {
            look_at_threads();
        }
        for (auto& [pid, jvm] : jvms_) {
            settle(jvm);
        }
    }

    std::optional<Error> stop() override {
        for (auto& [pid, jvm] : jvms_) {
            jvm.timed->stop();
        }
        SnapshotInbox::Delivery delivery = inbox_.take({});
        hold_all(delivery);
        return is_for_one_jvm_ ? failure_ : std::nullopt;
    }

private:
    struct SampledJvm {
        std::unique_ptr<TimedJvm> timed;
        std::optional<PolledWaits> waits;
    };

    void add(const Jvm& jvm, Fd connection, bool is_running) {
        // A launcher may run another JVM in its own place, under the same pid.
        SampledJvm& added =
            jvms_[jvm.pid] = {std::make_unique<TimedJvm>(jvm, std::move(connection), interval_, inbox_)};
        added.timed->hurry(is_hurried_);
        if (is_running) {
            added.timed->await_start();
        }
        follow_mappings(jvm.pid, std::chrono::seconds{is_running ? 0 : 2});
        if (is_wall_) {
            added.waits.emplace(jvm.pid,
                                PolledWaits::Sinks{std::bind_front(&TimedJvm::locate, added.timed.get()),
                                                   std::bind_front(&TimerSource::give_look, this),
                                                   std::bind_front(&TimerSource::give, this)});
        }
    }

    bool keep_up(SampledJvm& jvm) {
        bool is_sampled = false;
        if (const std::optional<Error> failure = failure_of([&] { is_sampled = jvm.timed->is_sampled(); })) {
            failure_ = failure;
            if (!is_for_one_jvm_) {
                warn(fmt::format("A JVM of the command is not sampled: {}", failure->what()));
            }
        }
        return is_sampled;
    }

    static void settle(SampledJvm& jvm) {
        if (jvm.waits) {
            jvm.waits->settle();
        }
    }

    /// Rounds take a tenth of a processor at most, and come at uneven times so as not to beat with the
    /// program.
    void look_at_threads() {
        const auto start = monotonic_now();
        for (auto& [pid, jvm] : jvms_) {
            jvm.waits->look_at_all();
        }
        // One slow round says little: the first has to read symbols, and any may lose its processor.
        const auto cost = monotonic_now() - start;
        const auto usual = std::max(interval_, 10 * std::min(cost, std::exchange(last_cost_, cost)));
        next_round_ = start + usual / 2 + usual * static_cast<int64_t>(random_() % 1024) / 1024;
    }

    void hold_all(SnapshotInbox::Delivery& delivery) {
        std::vector<Snapshot> samples;
        for (Snapshot& snapshot : delivery.snapshots) {
            SnapshotHead& head = snapshot.head;
            const auto jvm = jvms_.find(head.pid);
            head.tid = jvm != jvms_.end() ? jvm->second.timed->outer_id(head.tid) : head.tid;
            if (!keeps_snapshots_) {
                snapshot.user_chain =
                    chain_of_frame_pointers({head.pc, head.sp, head.fp}, {head.sp, snapshot.stack});
            }
            // A thread that runs between the kernel's ticks has its timer expire several times before one
            // finds it. Views count samples, so each expiry is one.
            constexpr uint64_t most_expiries = 16;
            const uint64_t weight = std::exchange(head.weight, interval_.count());
            for (uint64_t more = std::min<uint64_t>(weight / head.weight, most_expiries); more > 1; --more) {
                samples.push_back(snapshot);
            }
            samples.push_back(std::move(snapshot));
        }
        hold(std::move(samples));
        for (auto& [pid, jvm] : jvms_) {
            if (const uint64_t lost = jvm.timed->take_lost() + std::exchange(delivery.dropped.count, 0)) {
                hold({uint64_t(delivery.complete_until.count()), LossRecord{.count = lost, .pid = pid}});
            }
        }
    }

    const std::chrono::nanoseconds interval_;
    const bool is_wall_;
    const bool keeps_snapshots_;
    const bool is_for_one_jvm_;
    SnapshotInbox inbox_;
    std::map<pid_t, SampledJvm> jvms_;
    std::optional<Error> failure_;
    /// A look needs the mappings, which are the first records.
    bool has_given_ = false;
    bool is_hurried_ = false;
    std::chrono::nanoseconds next_round_{};
    std::chrono::nanoseconds last_cost_{};
    std::minstd_rand random_;
};

class TimerSampler final : public Sampler {
public:
    std::unique_ptr<SampleSource> start(const SampledProcess& process,
                                        const RecordOptions& options) override {
        if (const std::optional<Error> obstacle =
                process.jvm != nullptr ? timer_obstacle(*process.jvm) : std::nullopt) {
            throw Error{*obstacle};
        }
        return std::make_unique<TimerSource>(process, options);
    }
};

}  // namespace

std::unique_ptr<Sampler> open_timer_sampler(const RecordOptions& /*options*/, bool follows_children) {
    if (follows_children) {
        print_note("Sampling with timers, which see the command's JVMs and none of its other programs");
    }
    return std::make_unique<TimerSampler>();
}

std::optional<Error> timer_obstacle(const Jvm& jvm) {
    const std::optional<ProcessStatus> process =
        read_mappings(jvm.pid) ? std::nullopt : read_process_status(jvm.pid);
    const std::optional<Error> cause = process ? inspection_obstacle(*process) : std::nullopt;
    return cause ? std::optional{Error{fmt::format("Cannot sample JVM {}: {}", jvm.pid, cause->what()),
                                       cause->fix()}}
                 : std::nullopt;
}

}  // namespace perf_java
