#include "agent/events/stack_samples.h"

#include <algorithm>
#include <memory>

#include "agent/events/java_thread.h"

namespace perf_java::agent {
namespace {

MethodRecord method_record(JNIEnv* jni, uint64_t id) {
    StackMethod described{id, describe_method(jni, reinterpret_cast<jmethodID>(id), true)};
    for (const LineTable lines{reinterpret_cast<jmethodID>(id)};
         const jvmtiLineNumberEntry& entry : lines.entries()) {
        described.lines.emplace_back(entry.start_location, entry.line_number);
    }
    return {id, encode_message(described)};
}

}  // namespace

bool post_stack_sample(Mailbox& mailbox, JNIEnv* jni, jthread thread, StackSample sample,
                       jint skipped_frames) {
    // On the heap, since the thread may be about to overflow its stack.
    std::allocator<jvmtiFrameInfo> allocator;
    jvmtiFrameInfo* frames = allocator.allocate(frames_to_ask_for);
    jint count = 0;
    // Without a thread, JDK 21 would hold up the switches of all virtual threads meanwhile.
    if (jvmti->GetStackTrace(thread, 0, frames_to_ask_for, frames, &count) == JVMTI_ERROR_NONE) {
        set_stack(sample, {frames, static_cast<size_t>(count)});
        sample.calls.erase(sample.calls.begin(), sample.calls.begin() + std::min(skipped_frames, count));
    } else {
        sample.is_cut = true;
    }
    allocator.deallocate(frames, frames_to_ask_for);
    sample.tid = current_tid();
    return post_sample_of(mailbox, jni, thread, std::move(sample));
}

void set_stack(StackSample& sample, std::span<const jvmtiFrameInfo> frames) {
    sample.is_cut = frames.size() == frames_to_ask_for;
    sample.calls.reserve(frames.size());
    for (const jvmtiFrameInfo& frame : frames.first(frames.size() - (sample.is_cut ? 1 : 0))) {
        sample.calls.push_back({reinterpret_cast<uint64_t>(frame.method),
                                static_cast<uint32_t>(std::max<jlocation>(frame.location, 0))});
    }
}

bool post_sample_of(Mailbox& mailbox, JNIEnv* jni, jthread thread, StackSample sample) {
    sample.thread_name = name_of_thread(jni, thread);
    sample.virtual_id = is_virtual_thread(jni, thread) ? java_id_of(jni, thread) : 0;
    const bool has_time = sample.time != Time{};
    std::vector<MethodRecord> methods;
    std::vector<uint64_t> missing;
    for (;;) {
        sample.time = has_time ? sample.time : now();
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
