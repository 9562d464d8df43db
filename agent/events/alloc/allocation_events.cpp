#include <atomic>
#include <mutex>

#include "agent/core/guard.h"
#include "agent/core/heap_walk.h"
#include "agent/events/alloc/object_sampler.h"
#include "agent/events/stack_samples.h"
#include "agent/events/thinning.h"

namespace perf_java::agent {
namespace {

constexpr size_t most_watched_objects = 1'000'000;
/// Looking for freed objects takes no more than this share of the time.
constexpr int sweep_cost_divisor = 500;

struct WatchedObject {
    jweak object;
    uint64_t sample_id;
};

class AllocationEvents final : public EventSource {
public:
    AllocationEvents()
        : EventSource{{Topic::allocations},
                      "heap sampling",
                      {.can_generate_sampled_object_alloc_events = 1},
                      {JVMTI_EVENT_SAMPLED_OBJECT_ALLOC}} {}

    void install(jvmtiEventCallbacks& callbacks) override {
        callbacks.SampledObjectAlloc = guarded<Topic::allocations, on_allocation>;
    }

    static void JNICALL on_allocation(jvmtiEnv* /*env*/, JNIEnv* jni, jthread thread, jobject object,
                                      jclass type, jlong size) {
        static_cast<AllocationEvents&>(source_of(Topic::allocations)).sample(jni, thread, object, type, size);
    }

    void adjust(const Demand& demand) override {
        sampler_.set_interval(demand.interval);
        const bool may_thin = demand.may_thin && demand.interval <= default_allocation_interval;
        if (std::exchange(may_thin_, may_thin) != may_thin) {
            thinning_.adapt(now(), false);
        }
        if (demand.live && !collector_stops_first_) {
            collector_stops_first_ = thread_named({"ZDriver", "XDriver", "Shenand", "ShenControl"}) != 0;
        }
        const Lock lock{mutex_};
        is_watching_ = demand.live;
    }

    void refresh(JNIEnv* jni) override {
        sampler_.refresh(jni);
        thinning_.adapt(now(), may_thin_);
        if (const Time start = now(); start >= next_sweep_) {
            sweep(jni);
            next_sweep_ =
                start + std::min<Time>((now() - start) * sweep_cost_divisor, std::chrono::seconds{10});
        }
    }

    void collect(JNIEnv* jni, bool is_exiting) override {
        const Time start = now();
        const bool has_collected =
            !(is_exiting && collector_stops_first_.value_or(false)) && force_collection(jni);
        sweep(jni);
        if (has_collected || (is_exiting && release_unreachable(jni))) {
            mailbox.post_always(Collected{{start}});
        }
    }

private:
    /// The JVM also reports success when it has skipped the collection, so some garbage is left as a witness.
    static bool force_collection(JNIEnv* jni) {
        jobject garbage = jni->NewByteArray(0);
        jweak witness = garbage != nullptr ? jni->NewWeakGlobalRef(garbage) : nullptr;
        jni->ExceptionClear();
        jni->DeleteLocalRef(garbage);
        if (witness == nullptr) {
            return false;
        }
        const bool has_collected = jvmti->ForceGarbageCollection() == JVMTI_ERROR_NONE &&
                                   jni->IsSameObject(witness, nullptr) == JNI_TRUE;
        jni->DeleteWeakGlobalRef(witness);
        return has_collected;
    }

    /// Does for the watched objects what a collection would.
    bool release_unreachable(JNIEnv* jni) {
        HeapWalk walk;
        for (const WatchedObject& watched : watched_) {
            walk.ask_about(watched.object);
        }
        const std::optional<std::vector<bool>> survives = walk.survivors(jni);
        for (size_t index = 0; survives && index < watched_.size(); ++index) {
            if (!(*survives)[index]) {
                mailbox.post_always(Release{now(), watched_[index].sample_id});
            }
        }
        return survives.has_value();
    }

    void sample(JNIEnv* jni, jthread thread, jobject object, jclass type, uint64_t size) {
        const std::optional<uint32_t> drawn_at = sampler_.judge(jni, thread, size);
        const std::optional<uint32_t> interval = drawn_at ? thinning_.keep(size, *drawn_at) : std::nullopt;
        if (!interval) {
            return;
        }
        const bool is_watching = is_watching_;
        jweak reference =
            is_watching && watched_count_ < most_watched_objects ? jni->NewWeakGlobalRef(object) : nullptr;
        if (is_watching && reference == nullptr) {
            jni->ExceptionClear();
            mailbox.count_dropped();
            return;
        }
        const uint64_t id = is_watching ? new_number() : 0;
        const bool is_posted = post_stack_sample(
            mailbox, jni, thread,
            {.id = id, .class_signature = signature_of_class(type), .size = size, .interval = *interval});
        if (reference != nullptr && !(is_posted && watch({reference, id}))) {
            jni->DeleteWeakGlobalRef(reference);
        }
    }

    bool watch(const WatchedObject& watched) {
        const Lock lock{mutex_};
        if (is_watching_) {
            newly_watched_.push_back(watched);
            ++watched_count_;
        }
        return is_watching_;
    }

    /// Once nobody watches, it lets go of every object.
    void sweep(JNIEnv* jni) {
        {
            const Lock lock{mutex_};
            watched_.insert(watched_.end(), newly_watched_.begin(), newly_watched_.end());
            newly_watched_.clear();
        }
        for (auto& [object, sample_id] : watched_) {
            if (object != nullptr && (!is_watching_ || jni->IsSameObject(object, nullptr) == JNI_TRUE)) {
                // The post may abandon this step, and the next sweep must not delete the reference again.
                jni->DeleteWeakGlobalRef(std::exchange(object, nullptr));
                mailbox.post_always(Release{now(), sample_id});
            }
        }
        watched_count_ -=
            std::erase_if(watched_, [](const WatchedObject& one) { return one.object == nullptr; });
    }

    void set_up() override {
        if (JNIEnv* jni = nullptr;
            java_vm->GetEnv(reinterpret_cast<void**>(&jni), JNI_VERSION_1_6) == JNI_OK) {
            sampler_.open(jni);
        }
    }

    void clean_up(JNIEnv* jni) override {
        sampler_.close(jni);
        adjust({});
        sweep(jni);
        watched_ = std::vector<WatchedObject>{};
    }

    Failure explain_missing_capability(jvmtiError error) const override {
        if (jvmti_version() < 11) {
            return {AgentStatus::refused, "This JVM cannot sample allocations, which takes JDK 11 or later",
                    "Run the program on a newer JDK."};
        }
        if (error == JVMTI_ERROR_NOT_AVAILABLE) {
            return {AgentStatus::refused,
                    "Another profiler in this JVM holds heap sampling, and only one can",
                    "Stop its allocation profiling. Some keep it until the JVM is restarted."};
        }
        return EventSource::explain_missing_capability(error);
    }

    ObjectSampler sampler_{mailbox};
    Thinning thinning_;
    /// Changed under the lock, so that no object is added after the last sweep.
    std::atomic<bool> is_watching_{false};
    std::atomic<size_t> watched_count_{0};
    std::mutex mutex_;
    std::vector<WatchedObject> newly_watched_;
    /// The rest belong to the agent's thread.
    std::vector<WatchedObject> watched_;
    Time next_sweep_{};
    bool may_thin_ = false;
    /// An exiting JVM stops ZGC and Shenandoah before it tells agents, and a collection would then never end.
    std::optional<bool> collector_stops_first_;
};

[[maybe_unused]] const AllocationEvents& allocation_source = immortal<AllocationEvents>();

}  // namespace
}  // namespace perf_java::agent
