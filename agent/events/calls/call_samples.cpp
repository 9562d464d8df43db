#include "agent/events/calls/call_samples.h"

#include <algorithm>
#include <array>

#include "agent/bytecode/probes.h"
#include "agent/events/java_thread.h"
#include "agent/events/stack_samples.h"

namespace perf_java::agent {
namespace {

/// The native method, the probe, and the instrumented method.
constexpr jint frames_below_callers = 3;

}  // namespace

uint16_t hash_of_method(JNIEnv* jni, jmethodID method) {
    JvmtiArray<char> name;
    JvmtiArray<char> descriptor;
    JvmtiArray<char> signature;
    jclass holder = nullptr;
    if (jvmti->GetMethodName(method, name.target(), descriptor.target(), nullptr) != JVMTI_ERROR_NONE ||
        jvmti->GetMethodDeclaringClass(method, &holder) != JVMTI_ERROR_NONE) {
        return 0;
    }
    const bool is_named = jvmti->GetClassSignature(holder, signature.target(), nullptr) == JVMTI_ERROR_NONE;
    jni->DeleteLocalRef(holder);
    const std::string_view text = is_named ? signature.get() : "L;";
    return bytecode::method_hash({text.substr(1, text.size() - 2), name.get(), descriptor.get()});
}

void post_stacks_of_open_calls(JNIEnv* jni, std::vector<LongOpenCall> calls) {
    // Up to JDK 11 each takes a safepoint.
    constexpr size_t most_stacks = 256;
    std::ranges::sort(calls, std::greater{}, &LongOpenCall::length);
    calls.resize(std::min(calls.size(), most_stacks));
    if (calls.empty()) {
        return;
    }
    for_each_thread(jni, [&](jthread thread) {
        const auto call = std::ranges::find(calls, java_id_of(jni, thread), &LongOpenCall::java_id);
        // Before JDK 10, GetStackTrace touches HotSpot's thread outside the safepoint, when it may be freed.
        if (JvmtiArray<jvmtiStackInfo> stack;
            call != calls.end() && jvmti->GetThreadListStackTraces(1, &thread, frames_to_ask_for,
                                                                   stack.target()) == JVMTI_ERROR_NONE) {
            StackSample sample{.tid = call->tid, .timed_call = TimedCall{.has_stack = true}};
            set_stack(sample, {stack.get()->frame_buffer, static_cast<size_t>(stack.get()->frame_count)});
            post_sample_of(source_of(Topic::calls).mailbox, jni, thread, std::move(sample));
        }
    });
}

bool post_timed_call(const ProbingThread& thread, TimedCall call) {
    bool is_posted = false;
    run_guarded([&] {
        Mailbox& mailbox = source_of(Topic::calls).mailbox;
        StackSample sample{
            .time = now(), .tid = current_tid(), .virtual_id = thread.virtual_id, .timed_call = call};
        jthread self = nullptr;
        if (call.has_stack && jvmti->GetCurrentThread(&self) == JVMTI_ERROR_NONE) {
            is_posted = post_stack_sample(mailbox, thread.jni, self, std::move(sample), frames_below_callers);
        } else {
            std::vector<uint64_t> missing;
            sample.timed_call->has_stack = false;
            is_posted = mailbox.post_sample(sample, encode_message(sample), {}, missing);
        }
    });
    return is_posted;
}

bool is_among_callers(JNIEnv* jni, uint16_t hash) {
    jthread self = nullptr;
    if (jvmti->GetCurrentThread(&self) != JVMTI_ERROR_NONE) {
        return true;
    }
    std::array<jvmtiFrameInfo, 32> frames{};
    for (jint first = frames_below_callers, count = frames.size(); count == frames.size(); first += count) {
        // It is an error to begin past the last frame.
        if (const jvmtiError error = jvmti->GetStackTrace(self, first, frames.size(), frames.data(), &count);
            error != JVMTI_ERROR_NONE) {
            return error != JVMTI_ERROR_ILLEGAL_ARGUMENT;
        }
        for (const jvmtiFrameInfo& frame : std::span{frames}.first(count)) {
            if (hash_of_method(jni, frame.method) == hash) {
                return true;
            }
        }
    }
    return false;
}

void rename_thread(CallThread& thread, const ProbingThread& java, jstring name) {
    constexpr const char* digits = "0123456789";
    std::string text;
    int64_t java_id = 0;
    run_guarded([&] {
        text = clean_name(bytes_of_string(java.jni, name));
        if (const size_t last = text.find_last_of(digits);
            java.virtual_id != 0 && last != std::string::npos) {
            const size_t first = text.find_last_not_of(digits, last) + 1;
            text.replace(first, last + 1 - first, "*");
        }
        if (jthread self = nullptr;
            java.virtual_id == 0 && !java.is_carrier && jvmti->GetCurrentThread(&self) == JVMTI_ERROR_NONE) {
            java_id = java_id_of(java.jni, self);
        }
    });
    const std::lock_guard lock{thread.lock};
    thread.java_id = java_id;
    if (text != thread.name || thread.is_virtual != (java.virtual_id != 0)) {
        thread.name.swap(text);
        thread.is_virtual = java.virtual_id != 0;
        thread.current_counts = nullptr;
    }
}

}  // namespace perf_java::agent
