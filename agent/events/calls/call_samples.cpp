#include "agent/events/calls/call_samples.h"

#include <array>
#include <memory>

#include "agent/bytecode/probes.h"
#include "agent/events/stack_samples.h"

namespace perf_java::agent {
namespace {

/// The native method, the probe, and the instrumented method.
constexpr jint frames_below_callers = 3;

bool is_constructor_with_hash(JNIEnv* jni, jmethodID method, uint16_t hash) {
    JvmtiArray<char> name;
    JvmtiArray<char> descriptor;
    JvmtiArray<char> signature;
    jclass holder = nullptr;
    if (jvmti->GetMethodName(method, name.target(), descriptor.target(), nullptr) != JVMTI_ERROR_NONE ||
        std::string_view{name.get()} != "<init>" ||
        jvmti->GetMethodDeclaringClass(method, &holder) != JVMTI_ERROR_NONE) {
        return false;
    }
    const bool is_named = jvmti->GetClassSignature(holder, signature.target(), nullptr) == JVMTI_ERROR_NONE;
    jni->DeleteLocalRef(holder);
    const std::string_view text = is_named ? signature.get() : "L;";
    return bytecode::constructor_hash(text.substr(1, text.size() - 2), descriptor.get()) == hash;
}

}  // namespace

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

bool is_among_callers(JNIEnv* jni, uint16_t constructor) {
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
            if (is_constructor_with_hash(jni, frame.method, constructor)) {
                return true;
            }
        }
    }
    return false;
}

void learn_thread_name(JNIEnv* jni, CallThread& thread) {
    // A thread that attaches itself runs its own constructor, and has no name until that is done.
    constexpr uint32_t most_tries = 200;
    run_guarded([&] { call_threads.rename(thread, name_of_thread(jni, nullptr)); });
    thread.wants_name = thread.name.empty() && ++thread.tries_for_name < most_tries;
}

}  // namespace perf_java::agent
