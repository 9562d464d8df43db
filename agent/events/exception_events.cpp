#include "agent/events/stack_samples.h"

namespace perf_java::agent {
namespace {

constexpr jvmtiCapabilities exception_capability{.can_generate_exception_events = 1};

void JNICALL on_throw(jvmtiEnv* /*env*/, JNIEnv* jni, jthread thread, jmethodID /*method*/,
                      jlocation /*location*/, jobject exception, jmethodID /*catcher*/,
                      jlocation /*catch_location*/) {
    post_stack_sample(source_of(Topic::exceptions).mailbox, jni, thread,
                      {.class_signature = signature_of_object(jni, exception)});
}

class ExceptionEvents final : public EventSource {
public:
    ExceptionEvents()
        : EventSource{
              {Topic::exceptions}, "events of exceptions", exception_capability, {JVMTI_EVENT_EXCEPTION}} {}

    void install(jvmtiEventCallbacks& callbacks) override {
        callbacks.Exception = guarded<Topic::exceptions, on_throw>;
    }

private:
    Failure explain_missing_capability(jvmtiError /*error*/) const override {
        return {AgentStatus::refused, "A JVM reports exceptions only if an agent asked for them at its start",
                "Start it with -agentpath:" + std::string{agent_path_mark} +
                    "=exceptions,unfollow, or use `perf-java record -e exception -- COMMAND`."};
    }
};

[[maybe_unused]] const ExceptionEvents& exception_source = immortal<ExceptionEvents>();

}  // namespace

void reserve_exception_events() {
    if (jvmti->AddCapabilities(&exception_capability) == JVMTI_ERROR_NONE) {
        jvmti->RelinquishCapabilities(&exception_capability);
    }
}

}  // namespace perf_java::agent
