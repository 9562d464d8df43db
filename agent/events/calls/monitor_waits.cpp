#include "agent/events/calls/monitor_waits.h"

#include "agent/bytecode/class_file.h"
#include "agent/events/calls/call_samples.h"

namespace perf_java::agent {
namespace {

/// A virtual thread may come back on another carrier. So the method's hash and the low bits of the time go
/// into the word that JVMTI keeps for each Java thread.
constexpr int hash_bits = 16;

void JNICALL on_wait_for_monitor(jvmtiEnv* env, JNIEnv* jni, jthread thread, jobject /*monitor*/) {
    const uint64_t time = now().count();
    jmethodID method = nullptr;
    jlocation location = 0;
    jint flags = 0;
    const bool enters_method = env->GetFrameLocation(thread, 0, &method, &location) == JVMTI_ERROR_NONE &&
                               location <= 0 && env->GetMethodModifiers(method, &flags) == JVMTI_ERROR_NONE &&
                               (flags & bytecode::synchronized_flag) != 0;
    env->SetThreadLocalStorage(
        thread,
        enters_method ? reinterpret_cast<void*>(time << hash_bits | hash_of_method(jni, method)) : nullptr);
}

void JNICALL on_monitor_taken(jvmtiEnv* env, JNIEnv* /*jni*/, jthread thread, jobject /*monitor*/) {
    void* stored = nullptr;
    if (env->GetThreadLocalStorage(thread, &stored) != JVMTI_ERROR_NONE || stored == nullptr) {
        return;
    }
    env->SetThreadLocalStorage(thread, nullptr);
    if (CallThread* own = call_threads.current()) {
        const auto word = reinterpret_cast<uint64_t>(stored);
        own->waited_in = static_cast<uint16_t>(word);
        own->waited =
            ((static_cast<uint64_t>(now().count()) << hash_bits) - (word - own->waited_in)) >> hash_bits;
    }
}

constinit jvmtiEnv* monitor_env = nullptr;

}  // namespace

void prepare_monitor_waits() {
    if (monitor_env == nullptr) {
        monitor_env = new_environment(
            {.can_generate_monitor_events = 1},
            {.MonitorContendedEnter = on_wait_for_monitor, .MonitorContendedEntered = on_monitor_taken});
    }
}

void watch_monitor_waits(bool is_on) {
    for (const jvmtiEvent event :
         {JVMTI_EVENT_MONITOR_CONTENDED_ENTER, JVMTI_EVENT_MONITOR_CONTENDED_ENTERED}) {
        if (monitor_env != nullptr) {
            monitor_env->SetEventNotificationMode(is_on ? JVMTI_ENABLE : JVMTI_DISABLE, event, nullptr);
        }
    }
}

}  // namespace perf_java::agent
