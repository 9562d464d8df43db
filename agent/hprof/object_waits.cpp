#include "agent/hprof/object_waits.h"

#include <bit>

#include "agent/core/java.h"
#include "agent/hprof/server_link.h"
#include "agent/hprof/thread_numbers.h"

namespace perf_java::agent {
namespace {

/// A thread's `Object.wait`, kept in the pointer that JVMTI stores for it.
struct OpenWait {
    static constexpr uint64_t most_tags = (1 << 28) - 1;
    /// Two years.
    static constexpr uint64_t clock_span_ms = uint64_t{1} << 36;

    /// 0 if the thread does not wait.
    uint64_t tag : 28;
    uint64_t start_ms : 36;

    static OpenWait of(jthread thread) {
        void* stored = nullptr;
        jvmti->GetThreadLocalStorage(thread, &stored);
        return std::bit_cast<OpenWait>(stored);
    }

    void store(jthread thread) const { jvmti->SetThreadLocalStorage(thread, std::bit_cast<void*>(*this)); }
};

uint64_t now_in_ms() {
    return std::chrono::floor<std::chrono::milliseconds>(now()).count();
}

}  // namespace

bool note_wait_start(JNIEnv* jni, jthread thread, jobject monitor, jlong timeout_ms) {
    const hprof::ThreadNumber number = known_thread_number(jni, thread);
    // A negative timeout ends in an exception, and in no wait.
    if (number == 0 || timeout_ms < 0) {
        return true;
    }
    jlong tag = 0;
    if (jvmti->GetTag(monitor, &tag); tag == 0) {
        tag = static_cast<jlong>(new_number() % OpenWait::most_tags + 1);
        jvmti->SetTag(monitor, tag);
    }
    OpenWait{static_cast<uint64_t>(tag), now_in_ms() % OpenWait::clock_span_ms}.store(thread);
    return post_to_server(hprof::WaitLine{.thread = number,
                                          .class_signature = signature_of_object(jni, monitor),
                                          .milliseconds = static_cast<uint64_t>(timeout_ms)});
}

bool note_wait_end(JNIEnv* jni, jthread thread, jobject monitor) {
    const OpenWait wait = OpenWait::of(thread);
    if (wait.tag == 0) {
        return true;
    }
    OpenWait{}.store(thread);
    return post_to_server(
        hprof::WaitLine{.thread = known_thread_number(jni, thread),
                        .class_signature = signature_of_object(jni, monitor),
                        .has_ended = true,
                        .milliseconds = (now_in_ms() - wait.start_ms) % OpenWait::clock_span_ms});
}

jlong tag_of_awaited_object(jthread thread) {
    return OpenWait::of(thread).tag;
}

}  // namespace perf_java::agent
