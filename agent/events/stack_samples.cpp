#include "agent/events/stack_samples.h"

#include <algorithm>
#include <memory>

namespace perf_java::agent {
namespace {

constexpr jint deepest_stack = 2048;

void read_own_stack(StackSample& sample) {
    // On the heap, since the thread may be about to overflow its stack.
    std::allocator<jvmtiFrameInfo> allocator;
    jvmtiFrameInfo* frames = allocator.allocate(deepest_stack + 1);
    jint count = 0;
    if (jvmti->GetStackTrace(nullptr, 0, deepest_stack + 1, frames, &count) != JVMTI_ERROR_NONE) {
        count = 0;
        sample.is_cut = true;
    } else if (count > deepest_stack) {
        count = deepest_stack;
        sample.is_cut = true;
    }
    sample.calls.reserve(count);
    for (const jvmtiFrameInfo& frame : std::span{frames, static_cast<size_t>(count)}) {
        sample.calls.push_back({reinterpret_cast<uint64_t>(frame.method),
                                static_cast<uint32_t>(std::max<jlocation>(frame.location, 0))});
    }
    allocator.deallocate(frames, deepest_stack + 1);
}

MethodRecord method_record(JNIEnv* jni, uint64_t id) {
    StackMethod described{id, describe_method(jni, reinterpret_cast<jmethodID>(id), true)};
    for (const LineTable lines{reinterpret_cast<jmethodID>(id)};
         const jvmtiLineNumberEntry& entry : lines.entries()) {
        described.lines.emplace_back(entry.start_location, entry.line_number);
    }
    return {id, encode_message(described)};
}

}  // namespace

bool post_stack_sample(Mailbox& mailbox, JNIEnv* jni, jthread thread, StackSample sample) {
    sample.tid = current_tid();
    sample.thread_name = name_of_thread(jni, thread);
    read_own_stack(sample);
    std::vector<MethodRecord> methods;
    std::vector<uint64_t> missing;
    for (;;) {
        sample.time = now();
        if (mailbox.post_sample(sample, encode_message(sample), methods, missing)) {
            return true;
        }
        if (missing.empty()) {
            return false;
        }
        std::ranges::sort(missing);
        missing.erase(std::unique(missing.begin(), missing.end()), missing.end());
        for (const uint64_t id : missing) {
            methods.push_back(method_record(jni, id));
        }
    }
}

}  // namespace perf_java::agent
