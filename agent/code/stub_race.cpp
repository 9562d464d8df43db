#include "agent/code/stub_race.h"

#include <atomic>
#include <vector>

namespace perf_java::agent {
namespace {

constexpr std::string_view stub_job = "to list its stubs";

/// JvmtiEventEnabled::bit_for in HotSpot's prims/jvmtiEventController.inline.hpp counts from
/// EXT_EVENT_CLASS_UNLOAD, which is one below the standard events.
constexpr uint64_t stub_bit = uint64_t{1}
                              << (JVMTI_EVENT_DYNAMIC_CODE_GENERATED - JVMTI_MIN_EVENT_TYPE_VAL + 1);
/// No JvmtiEnvBase is smaller.
constexpr size_t words_of_environment = 48;
constexpr int most_tries = 10;

jvmtiEnv* stub_environment = nullptr;
uint64_t* enabled_events = nullptr;

Outcome outcome_of(jvmtiError error) {
    return error == JVMTI_ERROR_NONE ? Outcome{} : refusal(stub_job, error);
}

/// An environment has three sets of events in a row (JvmtiEnvEventEnable in prims/jvmtiEventController.hpp):
/// those that were asked for, those that have a callback, and those that are enabled. The second is the word
/// that takes the event's bit when it gets its callback.
Outcome set_up_environment(jvmtiEventDynamicCodeGenerated callback) {
    if (stub_environment == nullptr &&
        java_vm->GetEnv(reinterpret_cast<void**>(&stub_environment), JVMTI_VERSION_1_2) != JNI_OK) {
        return refusal(stub_job, JVMTI_ERROR_INVALID_ENVIRONMENT);
    }
    auto* words = reinterpret_cast<uint64_t*>(stub_environment);
    const std::vector<uint64_t> before{words, words + words_of_environment};
    const jvmtiEventCallbacks callbacks{.DynamicCodeGenerated = callback};
    if (Outcome failure = outcome_of(stub_environment->SetEventCallbacks(&callbacks, sizeof callbacks))) {
        return failure;
    }
    for (size_t at = 1; at + 1 < words_of_environment; ++at) {
        if (before[at] == 0 && words[at - 1] == 0 && words[at] == stub_bit && words[at + 1] == 0) {
            enabled_events = &words[at + 1];
            return std::nullopt;
        }
    }
    return Failure{AgentStatus::refused, "The agent cannot safely list the stubs of this build of the JVM",
                   "Run the program on a release build, or on JDK 17 or later."};
}

}  // namespace

Outcome generate_stub_events(jvmtiEventDynamicCodeGenerated callback,
                             const std::function<void()>& start_over) {
    if (may_listen_for_stubs()) {
        return outcome_of(jvmti->GenerateEvents(JVMTI_EVENT_DYNAMIC_CODE_GENERATED));
    }
    if (Outcome failure = enabled_events == nullptr ? set_up_environment(callback) : Outcome{}) {
        return failure;
    }
    const std::atomic_ref enabled{*enabled_events};
    for (int tries = 0; tries < most_tries; ++tries) {
        enabled = stub_bit;
        const jvmtiError error = stub_environment->GenerateEvents(JVMTI_EVENT_DYNAMIC_CODE_GENERATED);
        // HotSpot clears the bit whenever any agent changes its events (recompute_env_enabled in
        // prims/jvmtiEventController.cpp), and then skips the other stubs.
        if (enabled.exchange(0) == stub_bit || error != JVMTI_ERROR_NONE) {
            return outcome_of(error);
        }
        start_over();
    }
    return Failure{AgentStatus::refused, "Another agent kept interrupting the list of the JVM's stubs",
                   "Try again."};
}

}  // namespace perf_java::agent
