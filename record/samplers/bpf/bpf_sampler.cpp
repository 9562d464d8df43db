#include "record/samplers/bpf/bpf_sampler.h"

#include <algorithm>

#include "os/clock.h"
#include "os/process_status.h"
#include "record/samplers/bpf/open_waits.h"
#include "record/samplers/bpf/program.h"
#include "record/samplers/bpf/ring_reader.h"
#include "record/samplers/bpf/side_band.h"
#include "record/samplers/snapshot_source.h"

namespace perf_java {

namespace {

struct LoadedProgram {
    LoadedProgram(const RecordOptions& options, bool follows_children) : program{options, follows_children} {}

    BpfProgram program;
    RingReader reader{program.ring_fd()};
};

/// A subscription's number, which is held for as long as this object lives.
class Subscriber {
public:
    explicit Subscriber(std::shared_ptr<LoadedProgram> loaded)
        : loaded_{std::move(loaded)}, id{loaded_->reader.subscribe(inbox)} {}
    Subscriber(const Subscriber&) = delete;
    Subscriber& operator=(const Subscriber&) = delete;
    ~Subscriber() {
        program().end(id);
        loaded_->reader.unsubscribe(id);
    }

    const BpfProgram& program() const { return loaded_->program; }
    void drain() const { loaded_->reader.drain(); }

private:
    std::shared_ptr<LoadedProgram> loaded_;

public:
    SnapshotInbox inbox;
    const uint32_t id;
};

class BpfSource final : public SnapshotSource {
public:
    BpfSource(const std::shared_ptr<LoadedProgram>& loaded, const SampledProcess& process,
              const RecordOptions& options)
        : SnapshotSource{options, loaded->program.counter()},
          pid_{process.pid},
          subscriber_{loaded},
          losses_{program().losses_of(subscriber_.id)} {
        info_.host.describe_kernel_address = std::bind_front(&BpfProgram::describe, &program());
        const Event& event = event_named(options.event);
        const uint64_t interval = 1'000'000'000 / options.frequency_hz;
        // Until the waits can be counted, each thread is taken to wait ten times a second.
        const uint64_t threads = event.measures_switches() ? thread_count(pid_) : 0;
        settings_ = {.interval = interval,
                     .wait_interval = interval * std::max<uint64_t>(threads / 250, 1),
                     .settled_at = uint64_t(monotonic_now().count()),
                     .copies_stacks = process.snapshots,
                     .follows_children = process.with_children,
                     .is_wall = event.weighing == Weighing::wall_time};
        program().set(subscriber_.id, settings_);
        if (process.with_children) {
            side_band_.emplace(pid_);
        }
        last_thinning_ = info_.start = monotonic_now();
        program().add_target(pid_, {uint64_t(info_.start.count()), subscriber_.id});

        follow_mappings(pid_);
        if (side_band_) {
            forget_mappings(pid_);
        }
        if (event.measures_switches()) {
            const bool has_idle_threads = settings_.is_wall != 0 && !process.with_children;
            waits_.emplace(program(), subscriber_.id, info_.start.count(),
                           has_idle_threads ? std::optional{pid_} : std::nullopt,
                           OpenWaits::Sinks{std::bind_front(&BpfSource::give_look, this),
                                            std::bind_front(&BpfSource::give, this)});
        }
    }

    Progress take_in(std::chrono::nanoseconds timeout) override {
        SnapshotInbox::Delivery delivery = subscriber_.inbox.take(timeout);
        // After the samples, so that the mappings of each are in.
        if (side_band_ &&
            !side_band_->read([&](const RawRecord& record, auto bytes) { hold(record, std::move(bytes)); })) {
            warn("The kernel dropped records of the command's mappings, so some native frames have no names");
        }
        std::vector<Snapshot> kept;
        for (Snapshot& snapshot : delivery.snapshots) {
            waits_since_thinning_ += snapshot.head.wait_length != 0 ? 1 : 0;
            if (!waits_ || waits_->clip(snapshot.head)) {
                kept.push_back(std::move(snapshot));
            }
        }
        hold(std::move(kept));
        hold_losses(delivery);
        if (waits_) {
            adjust_thinning();
        }
        return {delivery.complete_until};
    }

    void give_until(std::chrono::nanoseconds time) override {
        SnapshotSource::give_until(time);
        if (waits_ && time.count() > 0 && time != std::chrono::nanoseconds::max()) {
            waits_->look_at_some();
        }
    }

    void settle_waits(bool is_final) override {
        if (waits_) {
            settings_.settled_at = monotonic_now().count();
            program().set(subscriber_.id, settings_);
            waits_->settle(is_final);
        }
    }

    void hurry(bool is_wanted) override {
        settings_.is_hurried = is_wanted ? 1 : 0;
        program().set(subscriber_.id, settings_);
    }

    bool use_heap_paths(pid_t pid, const HeapPaths& paths) override {
        // A command may start any number of JVMs in turn.
        std::erase_if(guided_, [&](pid_t jvm) {
            return thread_count(jvm) == 0 && program().set_heap_paths(jvm, nullptr);
        });
        guided_.insert(pid);
        return program().set_heap_paths(pid, &paths);
    }

    ~BpfSource() override {
        for (const pid_t jvm : guided_) {
            program().set_heap_paths(jvm, nullptr);
        }
    }

    std::optional<Error> stop() override {
        program().end(subscriber_.id);
        subscriber_.drain();
        take_in({});
        return std::nullopt;
    }

private:
    const BpfProgram& program() const { return subscriber_.program(); }

    void hold_losses(const SnapshotInbox::Delivery& delivery) {
        const Losses before = std::exchange(losses_, program().losses_of(subscriber_.id));
        const LossRecord loss{delivery.dropped.count + losses_.count - before.count,
                              delivery.dropped.waiting + losses_.waiting - before.waiting, pid_};
        if (loss.count > 0) {
            waits_since_thinning_ += loss.count;
            hold({uint64_t(delivery.complete_until.count()), loss});
        }
    }

    /// Keeps the samples of waits to as many as 25 running threads would give.
    void adjust_thinning() {
        const auto now = monotonic_now();
        const double allowed = 25.0 * static_cast<double>((now - last_thinning_).count()) /
                               static_cast<double>(settings_.interval);
        const double excess = static_cast<double>(waits_since_thinning_) / allowed;
        if (now - last_thinning_ < std::chrono::milliseconds{excess > 2 ? 20 : 250}) {
            return;
        }
        const double wanted = static_cast<double>(settings_.wait_interval) * std::max(excess, 0.5);
        settings_.wait_interval = std::clamp<uint64_t>(static_cast<uint64_t>(wanted), settings_.interval,
                                                       OpenWaits::longest_thinned);
        program().set(subscriber_.id, settings_);
        last_thinning_ = now;
        waits_since_thinning_ = 0;
    }

    pid_t pid_;
    Subscriber subscriber_;
    Subscription settings_{};
    Losses losses_;
    std::set<pid_t> guided_;
    std::optional<SideBand> side_band_;
    std::optional<OpenWaits> waits_;
    std::chrono::nanoseconds last_thinning_{};
    uint64_t waits_since_thinning_ = 0;
};

class BpfSampler final : public Sampler {
public:
    BpfSampler(const RecordOptions& options, bool follows_children)
        : loaded_{std::make_shared<LoadedProgram>(options, follows_children)} {}

    std::unique_ptr<SampleSource> start(const SampledProcess& process,
                                        const RecordOptions& options) override {
        return std::make_unique<BpfSource>(loaded_, process, options);
    }

private:
    std::shared_ptr<LoadedProgram> loaded_;
};

}  // namespace

std::unique_ptr<Sampler> open_bpf_sampler(const RecordOptions& options, bool follows_children) {
    return std::make_unique<BpfSampler>(options, follows_children);
}

}  // namespace perf_java
