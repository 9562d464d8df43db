#include "record/samplers/native/native_sampler.h"

#include <fmt/core.h>
#include <unistd.h>

#include <cmath>
#include <list>

#include "attach/load/attach.h"
#include "os/bytes.h"
#include "os/clock.h"
#include "os/mappings.h"
#include "os/own_memory.h"
#include "os/status.h"
#include "os/text.h"
#include "record/samplers/native/live_profile.h"
#include "record/samplers/snapshot_feed.h"
#include "record/samplers/snapshot_source.h"
#include "record/samplers/timer/timer_sampler.h"
#include "stacks/jvm_code.h"

namespace perf_java {

namespace {

/// A block counts as not freed once it has lasted this long. One that is merely in use at the moment may
/// stand for many megabytes, if it comes from a flood.
constexpr std::chrono::milliseconds time_to_be_freed{200};

FeedOptions native_feed_options(const RecordOptions& options) {
    // Allocations come in bursts, which nothing announces.
    const size_t wanted_ring = std::clamp<size_t>(sysconf(_SC_NPROCESSORS_ONLN), 16, 32) << 20;
    return {.request = {.verb = Verb::sample_native_memory,
                        .interval =
                            static_cast<uint32_t>(options.interval_bytes.value_or(default_native_interval)),
                        .live = options.live,
                        .may_thin = !options.interval_bytes},
            .capacity = std::max<size_t>(fitting_buffer_bytes(wanted_ring), 8 << 20),
            .bytes_after_ring = AllocationBoard::bytes(options.live),
            .longest_pause = std::chrono::milliseconds{10},
            .most_waiting_bytes = fitting_buffer_bytes(64 << 20)};
}

class NativeMemorySource final : public SnapshotSource {
public:
    NativeMemorySource(const SampledProcess& process, const RecordOptions& options)
        : SnapshotSource{options, {.exclude_kernel = 1}},
          feed_options_{native_feed_options(options)},
          keeps_snapshots_{process.snapshots},
          is_for_one_jvm_{process.jvm != nullptr},
          live_{event_named(options.event).live_metrics} {
        if (process.jvm != nullptr) {
            add(*process.jvm, connect_own_agent(*process.jvm, AttachJob::sample), {}).await_start();
        }
    }

    void add_starting_jvm(const Jvm& jvm, const Fd& connection) override {
        branch_connection(connection,
                          [&](Fd branch) { add(jvm, std::move(branch), std::chrono::seconds{2}); });
    }

    Progress take_in(std::chrono::nanoseconds timeout) override {
        bool is_any_sampled = false;
        for (HookedJvm& jvm : jvms_) {
            if (!jvm.ended_at && !keep_up(jvm)) {
                end(jvm);
            }
            is_any_sampled |= !jvm.ended_at;
        }
        SnapshotInbox::Delivery delivery = inbox_.take(timeout);
        hold_all(delivery);
        return {is_any_sampled ? delivery.complete_until : monotonic_now(), is_for_one_jvm_ && failure_};
    }

    void give_until(std::chrono::nanoseconds time) override {
        SnapshotSource::give_until(time);
        given_until_ = std::max(given_until_, time);
        // A command may start any number of JVMs, and each has a ring of many megabytes.
        jvms_.remove_if([&](HookedJvm& jvm) {
            const bool is_done = jvm.ended_at && *jvm.ended_at <= time;
            if (is_done && jvm.live != nullptr) {
                live_.end_jvm(*jvm.live);
            }
            return is_done;
        });
    }

    void hurry(bool is_wanted) override {
        is_hurried_ = is_wanted;
        for (HookedJvm& jvm : jvms_) {
            jvm.feed.hurry(is_wanted);
        }
    }

    bool use_heap_paths(pid_t pid, const HeapPaths& paths) override {
        HookedJvm* jvm = jvm_at(pid, monotonic_now());
        if (jvm != nullptr) {
            jvm->feed.use_heap_paths(paths);
        }
        return jvm != nullptr;
    }

    std::optional<Error> stop() override {
        sampled_until_ = monotonic_now();
        if (feed_options_.request.live &&
            std::ranges::any_of(jvms_, [](const HookedJvm& one) { return !one.ended_at; })) {
            std::this_thread::sleep_for(time_to_be_freed);
        }
        for (HookedJvm& jvm : jvms_) {
            end(jvm);
        }
        SnapshotInbox::Delivery delivery = inbox_.take({});
        hold_all(delivery);
        return is_for_one_jvm_ ? failure_ : std::nullopt;
    }

    void complete(Profile& profile) override {
        if (feed_options_.request.live) {
            profile = live_.with_live(profile, given_until_ - time_to_be_freed);
        }
    }

    void begin_period() override {
        live_.begin_period();
        for (const HookedJvm& jvm : jvms_) {
            jvm.board().has_forgotten = true;
        }
    }

private:
    struct HookedJvm {
        HookedJvm(const Jvm& jvm, Fd connection, const FeedOptions& options, SnapshotInbox& inbox)
            : pid{jvm.pid}, feed{jvm, std::move(connection), options, inbox} {}

        AllocationBoard& board() const { return *static_cast<AllocationBoard*>(feed.after_ring()); }

        pid_t pid;
        SnapshotFeed feed;
        /// Null without --live.
        LiveMemory* live = nullptr;
        std::optional<std::chrono::nanoseconds> ended_at;
    };

    SnapshotFeed& add(const Jvm& jvm, Fd connection, std::chrono::nanoseconds looks_closely_for) {
        // A launcher may run another JVM in its own place, under the same pid.
        if (HookedJvm* earlier = jvm_at(jvm.pid, monotonic_now())) {
            end(*earlier);
        }
        HookedJvm& added = jvms_.emplace_back(jvm, std::move(connection), feed_options_, inbox_);
        added.live = feed_options_.request.live ? &live_.add_jvm(added.board().slots()) : nullptr;
        added.feed.hurry(is_hurried_);
        follow_mappings(jvm.pid, looks_closely_for);
        return added.feed;
    }

    HookedJvm* jvm_at(pid_t pid, std::chrono::nanoseconds time) {
        const auto found = std::ranges::find_if(jvms_, [&](const HookedJvm& jvm) {
            return jvm.pid == pid && time <= jvm.ended_at.value_or(time);
        });
        return found != jvms_.end() ? &*found : nullptr;
    }

    bool keep_up(HookedJvm& jvm) {
        bool is_sampled = false;
        if (const std::optional<Error> failure = failure_of([&] { is_sampled = jvm.feed.is_sampled(); })) {
            failure_ = failure;
            if (!is_for_one_jvm_) {
                warn(fmt::format("A JVM of the command is not sampled: {}", failure->what()));
            }
        }
        return is_sampled;
    }

    void end(HookedJvm& jvm) {
        if (!jvm.ended_at) {
            jvm.feed.stop();
            jvm.ended_at = monotonic_now();
            forget_mappings(jvm.pid);
        }
    }

    /// Without the JVM's memory, all that is known of the function's first instruction is its return address.
    static std::vector<uint64_t> chain_from_entry(const Snapshot& snapshot) {
        const SnapshotHead& head = snapshot.head;
        const unwind::StackMemory stack{head.sp, snapshot.stack};
        std::vector<uint64_t> chain = chain_of_frame_pointers({head.pc, head.sp, head.fp}, stack);
#if defined(__aarch64__)
        chain.insert(chain.begin() + 1, head.general[30]);
#else
        chain.insert(chain.begin() + 1, stack.word(head.sp));
#endif
        return chain;
    }

    void hold_all(SnapshotInbox::Delivery& delivery) {
        std::map<pid_t, std::vector<Mapping>> files;
        const auto is_of_a_file = [&](const Snapshot& snapshot) {
            const auto [mappings, is_new] = files.try_emplace(snapshot.head.pid);
            if (is_new) {
                mappings->second = read_mappings(snapshot.head.pid).value_or(std::vector<Mapping>{});
            }
            return std::ranges::any_of(mappings->second, [&](const Mapping& one) {
                return snapshot.allocation.address - one.start < one.end - one.start && one.inode != 0 &&
                       one.path != "/dev/zero" && one.path != "/anon_hugepage";
            });
        };
        std::erase_if(delivery.snapshots, [&](const Snapshot& snapshot) {
            const AllocatorCall call = snapshot.allocation.call;
            return call != AllocatorCall::munmap &&
                   (call == AllocatorCall::none || call > AllocatorCall::munmap ||
                    std::cmp_greater(snapshot.head.time, sampled_until_.count()) ||
                    (call == AllocatorCall::mremap && is_of_a_file(snapshot)));
        });
        for (Snapshot& snapshot : delivery.snapshots) {
            SnapshotHead& head = snapshot.head;
            HookedJvm* jvm = jvm_at(head.pid, std::chrono::nanoseconds{head.time});
            head.tid = jvm != nullptr ? jvm->feed.outer_id(head.tid) : head.tid;
            if (!keeps_snapshots_ && head.pc != 0) {
                snapshot.user_chain = chain_from_entry(snapshot);
            }
        }
        hold(std::move(delivery.snapshots));
        for (HookedJvm& jvm : jvms_) {
            hold_faults(jvm, jvm.feed.take_lost() + std::exchange(delivery.dropped.count, 0),
                        delivery.complete_until);
        }
    }

    void hold_faults(const HookedJvm& jvm, uint64_t lost, std::chrono::nanoseconds time) {
        if (lost != 0) {
            hold({uint64_t(time.count()), LossRecord{.count = lost, .pid = jvm.pid}});
            warn(fmt::format("Samples were lost, so the bytes are too few{}.{}",
                             jvm.live != nullptr ? ", and a mapping that is gone may count as in use" : "",
                             feed_options_.request.may_thin ? "" : " Raise --interval, or leave it out."));
        }
        if (jvm.board().has_unhooked_library) {
            const auto name = jvm.board().unhooked_library;
            warn(fmt::format(
                "Calls of the allocator from {} cannot be hooked, so what it allocates and frees is "
                "missing. It may be bound to another allocator, or hooked by another profiler.",
                printable(ByteReader::before_zero({name.data(), name.size()}))));
        }
    }

    void give_snapshot(const Snapshot& snapshot, RawRecord& record) override {
        const AllocationNote& note = snapshot.allocation;
        const std::chrono::nanoseconds time{record.time};
        HookedJvm* jvm = jvm_at(snapshot.head.pid, time);
        LiveMemory* live = jvm != nullptr ? jvm->live : nullptr;
        if (note.call == AllocatorCall::munmap) {
            return live != nullptr ? live->unmap(note.address, note.size, time) : void();
        }
        const Weigher weigher = [&](Profile& track, const Sample& callers, JvmUnwinder* unwinder) {
            // The Java heap grows by mmap too, and would pass for a leak.
            if (!note.is_of_mapping() || unwinder == nullptr ||
                !unwinder->jvm().heap().is_reserved(note.address)) {
                weigh(snapshot, callers, track, live);
            }
        };
        auto& sample = std::get<RawSample>(record.content);
        sample.weigher = &weigher;
        sample.chain_end = snapshot.head.pc == 0 ? StackEnd::cut : sample.chain_end;
        give(record);
    }

    void weigh(const Snapshot& snapshot, Sample sample, Profile& track, LiveMemory* live) {
        constexpr uint64_t largest_weight = uint64_t{1} << 47;
        const AllocationNote& note = snapshot.allocation;
        // A C library has several names for each of these functions, and few are the ones that programs use.
        sample.stack = track.push(
            sample.stack, track.intern_frame(allocator_call_names[size_t(note.call)], FrameKind::native));
        const uint64_t bytes = std::min<uint64_t>(snapshot.head.weight, largest_weight);
        double objects = 0;
        object_remainder_ =
            std::modf(double(bytes) / double(std::max<uint64_t>(note.size, 1)) + object_remainder_, &objects);
        track.add(sample, std::array{bytes, uint64_t(objects)});
        if (live != nullptr && !live->add(note, {sample, bytes, uint64_t(objects)})) {
            warn(
                "Too many sampled blocks are in use to watch them all, so the bytes in use are too few. "
                "Raise --interval.");
        }
    }

    const FeedOptions feed_options_;
    const bool keeps_snapshots_;
    const bool is_for_one_jvm_;
    SnapshotInbox inbox_;
    std::list<HookedJvm> jvms_;
    std::optional<Error> failure_;
    bool is_hurried_ = false;
    std::chrono::nanoseconds given_until_{};
    /// After this, only frees count.
    std::chrono::nanoseconds sampled_until_ = std::chrono::nanoseconds::max();
    /// The fraction of an object that rounding has left over so far.
    double object_remainder_ = 0.5;
    LiveProfile live_;
};

class NativeMemorySampler final : public Sampler {
public:
    std::unique_ptr<SampleSource> start(const SampledProcess& process,
                                        const RecordOptions& options) override {
        if (!options.data_path.empty()) {
            throw UsageError{fmt::format("perf does not record {}, so there is no perf.data", options.event),
                             "Keep the profile with -o FILE.pb.gz."};
        }
        // Both read the JVM's stacks from inside, and its mappings from outside.
        if (const std::optional<Error> obstacle =
                process.jvm != nullptr ? timer_obstacle(*process.jvm) : std::nullopt) {
            throw Error{*obstacle};
        }
        return std::make_unique<NativeMemorySource>(process, options);
    }
};

std::optional<Error> mismatch_of_hooks(const RecordOptions& options) {
    if (options.use_agent == false) {
        return Error{fmt::format("Only the agent can record {}", options.event), "Leave out --no-agent."};
    }
    if (!options.perf_arguments.empty()) {
        return Error{fmt::format("perf does not record {}", options.event), "Leave out its flags."};
    }
    if (native_arch() == nullptr) {
        return Error{fmt::format("{} cannot be recorded on this processor", options.event),
                     "Use -e page-faults."};
    }
    return std::nullopt;
}

std::unique_ptr<Sampler> open_native_memory_sampler(const RecordOptions& /*options*/,
                                                    bool /*follows_children*/) {
    return std::make_unique<NativeMemorySampler>();
}

}  // namespace

const SamplerKind& native_memory_sampler(const RecordOptions& options) {
    static constexpr SamplerKind kind{"the agent's hooks", true, mismatch_of_hooks,
                                      open_native_memory_sampler};
    if (const std::optional<Error> mismatch = kind.mismatch(options)) {
        throw UsageError{mismatch->what(), mismatch->fix()};
    }
    return kind;
}

}  // namespace perf_java
