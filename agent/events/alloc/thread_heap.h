#pragma once

#include "agent/core/java.h"
#include "agent/events/alloc/sample_points.h"

namespace perf_java::agent {

/// What HotSpot's Thread knows of its allocations. `thread` is its address, and it must not have ended.
class ThreadHeap {
public:
    /// Nothing if the JVM does not export the fields.
    static std::optional<ThreadHeap> find(JNIEnv* jni);

    uint64_t current(JNIEnv* jni) const { return reinterpret_cast<uint64_t>(jni) - jni_; }
    /// 0 once it has ended.
    uint64_t address_of(JNIEnv* jni, jthread thread) const { return jni->GetLongField(thread, eetop_); }

    /// All that it has ever allocated. Nothing if its buffer kept changing.
    std::optional<uint64_t> allocated_bytes(JNIEnv* jni, uint64_t thread) const;
    Tlab tlab(uint64_t thread) const;

    /// The bytes until HotSpot's next sample. The tables lack this field, which has followed
    /// `_allocated_bytes` since JDK 11 (runtime/thread.hpp and threadHeapSampler.hpp).
    uint64_t& countdown(uint64_t thread) const;
    /// Has the JVM report the current thread's next object, as HotSpot does when it sets a sample point.
    void report_next_object(JNIEnv* jni) const;

private:
    jfieldID eetop_ = nullptr;
    /// Offsets in the Thread.
    uint64_t jni_ = 0;
    uint64_t retired_bytes_ = 0;
    uint64_t start_ = 0;
    uint64_t top_ = 0;
    uint64_t end_ = 0;
    uint64_t desired_words_ = 0;
    uint64_t waste_limit_words_ = 0;
};

}  // namespace perf_java::agent
