#include "agent/events/alloc/object_sampler.h"

#include "agent/core/guard.h"

USE_OLDEST_GLIBC(pthread_key_create);
USE_OLDEST_GLIBC(pthread_getspecific);
USE_OLDEST_GLIBC(pthread_setspecific);

namespace perf_java::agent {
namespace {

/// In a later one, nothing is written until a report has shown where the countdown is.
constexpr int last_known_jdk = 28;
/// After an object that did not fit into the buffer, JDK 11 leaves the rest of the buffer without an alarm.
constexpr int first_jdk_that_keeps_its_alarm = 17;
constexpr int first_jdk_that_counts_exactly = 25;

struct SampledThread {
    uint64_t round = 0;
    /// It goes back when a native thread attaches anew.
    uint64_t count = 0;
    SamplePoints points;
};

}  // namespace

void ObjectSampler::open(JNIEnv* jni) {
    if (!heap_) {
        jdk_version_ = jvmti_version();
        const auto at_end = [](void* thread) { delete static_cast<SampledThread*>(thread); };
        if (auto heap = ThreadHeap::find(jni); heap && pthread_key_create(&key_, at_end) == 0) {
            heap_ = heap;
        }
    }
    has_warned_ = false;
    doubts_ = 0;
    if (heap_ && jvmti->SetHeapSamplingInterval(1) == JVMTI_ERROR_NONE) {
        unsampled_.open(jni, *heap_, has_found_countdown_ || jdk_version_ <= last_known_jdk);
        round_ = new_number();
    }
}

void ObjectSampler::close(JNIEnv* jni) {
    round_ = 0;
    set_interval(default_allocation_interval);
    unsampled_.close(jni);
}

void ObjectSampler::set_interval(uint32_t interval) {
    interval_ = interval;
    if (round_ == 0) {
        jvmti->SetHeapSamplingInterval(static_cast<jint>(interval));
    }
}

void ObjectSampler::refresh(JNIEnv* jni) {
    if (round_ != 0) {
        unsampled_.refresh(jni);
    } else if (!std::exchange(has_warned_, true)) {
        unsampled_.close(jni);
        mailbox_.post_always(Dropped{.topic = Topic::allocations,
                                     .warning =
                                         "This JVM's threads are laid out in an unknown way, so it chooses "
                                         "the samples itself. It favours a thread's first objects."});
    }
}

/// At an interval of 1, HotSpot has just drawn a number from 1 to 1 + 26 ln 2.
bool ObjectSampler::is_countdown(uint64_t value) {
    constexpr int most_doubts = 100;
    if (has_found_countdown_) {
        return true;
    }
    if (value >= 1 && value <= 19) {
        has_found_countdown_ = true;
    } else if (++doubts_ == most_doubts) {
        round_ = 0;
        set_interval(interval_);
    }
    return has_found_countdown_;
}

std::optional<uint32_t> ObjectSampler::judge(JNIEnv* jni, jthread thread, uint64_t size) {
    const uint64_t round = round_;
    const uint32_t interval = interval_;
    if (round == 0) {
        return interval;
    }
    const uint64_t address = heap_->current(jni);
    const std::optional<uint64_t> after = heap_->allocated_bytes(address);
    if (!is_countdown(heap_->countdown(address)) || !after || *after < size) {
        return std::nullopt;
    }
    auto* own = static_cast<SampledThread*>(pthread_getspecific(key_));
    if (own == nullptr) {
        if (own = new SampledThread; pthread_setspecific(key_, own) != 0) {
            delete own;
            abandon_step();
            return std::nullopt;
        }
    }
    const uint64_t before = *after - size;
    if (own->round != round || before < own->count) {
        unsampled_.remove_current(jni, before);
        own->round = round;
        own->points = {static_cast<uint64_t>(now().count()) ^ new_number() << 40, before, interval};
    }
    own->count = *after;
    const SamplePoints::Verdict verdict = own->points.judge(before, *after, interval);
    const uint64_t distance = own->points.distance_from(*after);
    if (jdk_version_ >= first_jdk_that_counts_exactly) {
        heap_->countdown(address) = distance;
    } else if (const Tlab tlab = heap_->tlab(address);
               jdk_version_ < first_jdk_that_keeps_its_alarm && size > tlab.free && distance < tlab.free) {
        heap_->report_next_object(jni);
    } else {
        heap_->countdown(address) = early_countdown(distance, tlab);
    }
    if (verdict.missed_bytes != 0) {
        mailbox_.post(StackSample{.time = now(),
                                  .tid = current_tid(),
                                  .thread_name = name_of_thread(jni, thread),
                                  .size = verdict.missed_bytes});
    }
    return verdict.interval;
}

}  // namespace perf_java::agent
