#include "agent/events/alloc/object_sampler.h"

#include "agent/core/guard.h"
#include "agent/events/stack_samples.h"

USE_OLDEST_GLIBC(pthread_key_create);
USE_OLDEST_GLIBC(pthread_getspecific);
USE_OLDEST_GLIBC(pthread_setspecific);

namespace perf_java::agent {
namespace {

/// The shortest at which every JDK draws its countdowns at random. For 1, JDK 11 always takes 1.
constexpr int jvms_interval = 2;
/// After an object that did not fit into the buffer, JDK 11 leaves the rest of the buffer without an alarm.
constexpr int first_jdk_that_keeps_its_alarm = 17;
constexpr int first_jdk_that_counts_exactly = 25;

struct SampledThread {
    uint64_t round = 0;
    /// It goes back when a native thread attaches anew.
    uint64_t count = 0;
    SamplePoints points;
};

/// A thread whose reports never reach us would stay at the JVM's tiny interval, and be slow. That
/// holds for compiler threads (JvmtiSampledObjectAllocEventCollector::start in prims/jvmtiExport.cpp), and
/// before JDK 21.0.2 for virtual threads that were parked when the agent came (JDK-8312174).
bool withholds_reports() {
    JvmtiArray<char> text;
    const std::string_view version =
        jvmti->GetSystemProperty("java.vm.version", text.target()) == JVMTI_ERROR_NONE ? text.get() : "";
    const std::string_view release = version.substr(0, version.find_first_of("+-"));
    return release == "21" || release == "21.0.1" || thread_named({"JVMCI C"}) != 0;
}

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
    if (heap_ && !withholds_reports() && jvmti->SetHeapSamplingInterval(jvms_interval) == JVMTI_ERROR_NONE) {
        unsampled_.open(jni, *heap_);
        if (has_found_countdown_) {
            unsampled_.clear_countdowns(jni);
        }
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
        mailbox_.post_always(Dropped{
            .topic = Topic::allocations,
            .warning =
                "This JVM has to choose the samples itself, and it favours a thread's first objects."});
    }
}

/// A vendor may have put another field there, so nothing is written until reports have shown what it is. For
/// each report, HotSpot has just drawn a new number from 1 to 1 + 26 ln 2 intervals.
bool ObjectSampler::is_countdown(JNIEnv* jni, uint64_t value) {
    constexpr int most_doubts = 100;
    if (has_found_countdown_) {
        return true;
    }
    const uint64_t drawn = value <= 1 + 19 * jvms_interval ? value : 0;
    if (const uint64_t earlier = last_drawn_.exchange(drawn);
        drawn != 0 && earlier != 0 && drawn != earlier) {
        if (!has_found_countdown_.exchange(true)) {
            unsampled_.clear_countdowns(jni);
        }
    } else if (++doubts_ == most_doubts) {
        round_ = 0;
        set_interval(interval_);
    }
    return has_found_countdown_;
}

void ObjectSampler::set_alarm(JNIEnv* jni, uint64_t distance, uint64_t size) const {
    const uint64_t address = heap_->current(jni);
    if (jdk_version_ >= first_jdk_that_counts_exactly) {
        heap_->countdown(address) = distance;
    } else if (const Tlab tlab = heap_->tlab(address);
               jdk_version_ < first_jdk_that_keeps_its_alarm && size > tlab.free && distance < tlab.free) {
        heap_->report_next_object(jni);
    } else {
        heap_->countdown(address) = early_countdown(distance, tlab);
    }
}

std::optional<uint32_t> ObjectSampler::judge(JNIEnv* jni, jthread thread, uint64_t size) {
    const uint64_t round = round_;
    const uint32_t interval = interval_;
    if (round == 0) {
        return interval;
    }
    const uint64_t address = heap_->current(jni);
    const std::optional<uint64_t> after = heap_->allocated_bytes(jni, address);
    // Until it may be set, the JVM reports nearly every object, so no point is passed.
    const bool may_set_countdown = is_countdown(jni, heap_->countdown(address));
    if (!after || *after < size) {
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
    if (may_set_countdown) {
        set_alarm(jni, own->points.distance_from(*after), size);
    }
    if (verdict.missed_bytes != 0) {
        post_sample_of(mailbox_, jni, thread, {.tid = current_tid(), .size = verdict.missed_bytes});
    }
    return verdict.interval;
}

}  // namespace perf_java::agent
