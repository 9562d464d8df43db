#include "agent/events/alloc/thread_heap.h"

#include <atomic>

#include "agent/core/vm_structs.h"
#include "agent/events/java_thread.h"

namespace perf_java::agent {
namespace {

uint64_t thread_word(uint64_t address) {
    return std::atomic_ref{vm_value<uint64_t>(address)}.load();
}

}  // namespace

std::optional<ThreadHeap> ThreadHeap::find(JNIEnv* jni) {
    bool is_whole = true;
    const auto offset = [&](std::string_view type, std::string_view field) {
        const std::optional<uint64_t> found = vm_field(type, field);
        is_whole = is_whole && found;
        return found.value_or(0);
    };
    const uint64_t tlab = offset("Thread", "_tlab");
    ThreadHeap heap;
    heap.retired_bytes_ = offset("Thread", "_allocated_bytes");
    heap.start_ = tlab + offset("ThreadLocalAllocBuffer", "_start");
    heap.top_ = tlab + offset("ThreadLocalAllocBuffer", "_top");
    heap.end_ = tlab + offset("ThreadLocalAllocBuffer", "_end");
    heap.desired_words_ = tlab + offset("ThreadLocalAllocBuffer", "_desired_size");
    heap.waste_limit_words_ = tlab + offset("ThreadLocalAllocBuffer", "_refill_waste_limit");
    heap.eetop_ = field_of_thread(jni, "eetop", "J");
    jthread self = nullptr;
    if (!is_whole || heap.eetop_ == nullptr || jvmti->GetCurrentThread(&self) != JVMTI_ERROR_NONE) {
        return std::nullopt;
    }
    // A thread's JNIEnv is one of its fields.
    heap.jni_ = reinterpret_cast<uint64_t>(jni) - heap.address_of(jni, self);
    jni->DeleteLocalRef(self);
    return heap.jni_ < vm_type_size("JavaThread").value_or(0) ? std::optional{heap} : std::nullopt;
}

// A collection adds a buffer's bytes to the retired ones some time before it clears the buffer
// (ThreadLocalAllocBuffer::retire). A call into the JVM waits for its end, so the reading must hold across
// one.
std::optional<uint64_t> ThreadHeap::allocated_bytes(JNIEnv* jni, uint64_t thread) const {
    for (int attempt = 0; attempt < 2; ++attempt) {
        const uint64_t retired = thread_word(thread + retired_bytes_);
        const uint64_t start = thread_word(thread + start_);
        const uint64_t top = thread_word(thread + top_);
        jni->ExceptionCheck();
        if (start <= top && (start != 0 || top == 0) && start == thread_word(thread + start_) &&
            retired == thread_word(thread + retired_bytes_)) {
            return retired + (top - start);
        }
    }
    return std::nullopt;
}

Tlab ThreadHeap::tlab(uint64_t thread) const {
    const uint64_t top = thread_word(thread + top_);
    const uint64_t end = thread_word(thread + end_);
    return {.free = top != 0 && top < end ? end - top : 0,
            .desired = 8 * thread_word(thread + desired_words_),
            .waste_limit = 8 * thread_word(thread + waste_limit_words_)};
}

uint64_t& ThreadHeap::countdown(uint64_t thread) const {
    return vm_value<uint64_t>(thread + retired_bytes_ + 8);
}

void ThreadHeap::report_next_object(JNIEnv* jni) const {
    const uint64_t thread = current(jni);
    countdown(thread) = 0;
    uint64_t end = thread_word(thread + end_);
    // A collection may clear both fields at any moment, and the end must then stay cleared.
    if (const uint64_t top = thread_word(thread + top_); top != 0 && top < end) {
        std::atomic_ref{vm_value<uint64_t>(thread + end_)}.compare_exchange_strong(end, top);
    }
}

}  // namespace perf_java::agent
