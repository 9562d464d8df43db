#include "agent/hprof/sites_counter.h"

#include <pthread.h>

#include <algorithm>
#include <bit>

#include "agent/core/guard.h"
#include "agent/core/heap_walk.h"
#include "agent/core/java.h"
#include "agent/hprof/sites_flags.h"
#include "agent/hprof/thread_numbers.h"

namespace perf_java::agent {
namespace {

struct SiteCounter {
    jvmtiEnv* env = nullptr;
    HeapCounts* counts = nullptr;
    hprof::Settings settings;
    std::atomic<bool> is_counting{false};
    /// The thread of OwnAllocations, and whether the JVM has reported one of them.
    std::atomic<pthread_t> own_thread{};
    std::atomic<bool> has_seen_own{false};
};

constinit SiteCounter site_counter;

void count_object(JNIEnv* jni, jobject object, uint64_t size, const AllocationSite& site) {
    jweak reference = jni->NewWeakGlobalRef(object);
    if (reference == nullptr) {
        jni->ExceptionClear();
        abandon_step();
    }
    site.objects.fetch_add(1, std::memory_order_relaxed);
    site.bytes.fetch_add(size, std::memory_order_relaxed);
    site_counter.counts->objects.add(jni, {reference, site.number, static_cast<uint32_t>(size / 8)});
}

/// Asking for the number takes a lock that all threads share.
uint32_t remembered_thread_number(JNIEnv* jni, jthread thread) {
    void* stored = nullptr;
    site_counter.env->GetThreadLocalStorage(nullptr, &stored);
    auto number = std::bit_cast<uintptr_t>(stored);
    if (number == 0) {
        number = hprof_thread_number(jni, thread);
        site_counter.env->SetThreadLocalStorage(nullptr, std::bit_cast<void*>(number));
    }
    return number;
}

void count_allocation(JNIEnv* jni, jthread thread, jobject object, jclass type, uint64_t size) {
    const hprof::Settings& settings = site_counter.settings;
    // The thread may be close to the end of its stack.
    std::array<jvmtiFrameInfo, 64> few;
    std::vector<jvmtiFrameInfo> many;
    std::span<jvmtiFrameInfo> frames = std::span{few}.first(std::min<size_t>(few.size(), settings.depth));
    while (!frames.empty()) {
        jint count = 0;
        jvmti->GetStackTrace(nullptr, 0, static_cast<jint>(frames.size()), frames.data(), &count);
        if (static_cast<size_t>(count) < frames.size() || frames.size() == settings.depth) {
            frames = frames.first(count);
            break;
        }
        many.resize(std::min<size_t>(frames.size() * 4, settings.depth));
        frames = many;
    }
    if (!settings.lineno) {
        std::ranges::for_each(frames, [](jvmtiFrameInfo& frame) { frame.location = 0; });
    }
    const uint32_t number = settings.thread && thread != nullptr ? remembered_thread_number(jni, thread) : 0;
    count_object(jni, object, size, site_counter.counts->sites.find(jni, type, number, frames));
}

void JNICALL on_every_allocation(jvmtiEnv* /*env*/, JNIEnv* jni, jthread thread, jobject object, jclass type,
                                 jlong size) {
    if (pthread_self() == site_counter.own_thread) {
        site_counter.has_seen_own = true;
    } else if (site_counter.is_counting &&
               !run_guarded([&] { count_allocation(jni, thread, object, type, size); })) {
        ++site_counter.counts->lost;
    }
}

/// HotSpot samples on its slow path, and leads each allocation there by shortening the thread's buffer
/// (TLAB). Some versions do that only from VMInit on, when the main thread has a buffer already, and would
/// miss the megabytes that still fit in it. The first event shows that the buffer is used up.
void use_up_allocation_buffer(JNIEnv* jni) {
    constexpr int most_kilobytes = 256 << 10;
    const OwnAllocations own;
    for (int used = 0; used < most_kilobytes && !site_counter.has_seen_own; ++used) {
        jobject filler = jni->NewByteArray(1 << 10);
        if (filler == nullptr) {
            jni->ExceptionClear();
            return;
        }
        jni->DeleteLocalRef(filler);
    }
}

void count_early_objects(JNIEnv* jni) {
    if (jni->PushLocalFrame(16) != JNI_OK) {
        jni->ExceptionClear();
        return;
    }
    for (jobject object : HeapWalk{}.reachable_objects(jni)) {
        jlong size = 0;
        jvmti->GetObjectSize(object, &size);
        jclass type = jni->GetObjectClass(object);
        count_object(jni, object, size, site_counter.counts->sites.find(jni, type, 0, {}));
        jni->DeleteLocalRef(type);
    }
    jni->PopLocalFrame(nullptr);
}

}  // namespace

OwnAllocations::OwnAllocations() {
    site_counter.has_seen_own = false;
    site_counter.own_thread = pthread_self();
}

OwnAllocations::~OwnAllocations() {
    pthread_t self = pthread_self();
    site_counter.own_thread.compare_exchange_strong(self, {});
}

Outcome load_site_counter(HeapCounts& counts, const hprof::Settings& settings) {
    site_counter.counts = &counts;
    site_counter.settings = settings;
    jvmtiEnv*& env = site_counter.env;
    if (jvmti_version() < 11 ||
        java_vm->GetEnv(reinterpret_cast<void**>(&env), JVMTI_VERSION_1_2) != JNI_OK) {
        return Failure{AgentStatus::refused,
                       "This JVM cannot report allocations, which takes JDK 11 or later",
                       "JDK 8 has an HPROF of its own: -agentlib:hprof."};
    }
    const jvmtiCapabilities sampling{.can_generate_sampled_object_alloc_events = 1};
    jvmtiEventCallbacks callbacks{};
    callbacks.SampledObjectAlloc = on_every_allocation;
    jvmtiError error = env->AddCapabilities(&sampling);
    if (error == JVMTI_ERROR_NOT_AVAILABLE) {
        return Failure{AgentStatus::refused,
                       "Another agent in this JVM holds heap sampling, and only one can",
                       "Turn off its allocation profiling, or give HPROF `cpu=` and no `heap=`."};
    }
    if (jvmti_version() < 21 && allocates_without_buffers_inline()) {
        counts.missing_flag = "-XX:+UseTLAB";
    } else if (jvmti_version() < 17 && !give_up_allocation_buffers()) {
        counts.missing_flag = "-XX:TLABRefillWasteFraction=1";
    }
    if (settings.heap_sites) {
        keep_removable_allocations();
    }
    // The interval is set before any thread has drawn its first distance from the default one.
    for (const jvmtiError result :
         {env->SetHeapSamplingInterval(0), env->SetEventCallbacks(&callbacks, sizeof callbacks),
          env->SetEventNotificationMode(JVMTI_ENABLE, JVMTI_EVENT_SAMPLED_OBJECT_ALLOC, nullptr)}) {
        error = error != JVMTI_ERROR_NONE ? error : result;
    }
    return error == JVMTI_ERROR_NONE ? Outcome{} : refusal("heap sampling", error);
}

void start_site_counter(JNIEnv* jni) {
    use_up_allocation_buffer(jni);
    if (site_counter.settings.heap_sites && !run_guarded([&] { count_early_objects(jni); })) {
        ++site_counter.counts->lost;
    }
    site_counter.is_counting = true;
}

void stop_site_counter() {
    site_counter.is_counting = false;
    if (site_counter.env != nullptr) {
        site_counter.env->SetEventNotificationMode(JVMTI_DISABLE, JVMTI_EVENT_SAMPLED_OBJECT_ALLOC, nullptr);
    }
}

}  // namespace perf_java::agent
