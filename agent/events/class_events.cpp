#include "agent/core/event_source.h"

namespace perf_java::agent {
namespace {

/// ClassLoad comes once for each loader that a class was asked of. ClassPrepare comes once for the class.
void JNICALL on_class_prepare(jvmtiEnv* /*env*/, JNIEnv* /*jni*/, jthread /*thread*/, jclass type) {
    class_events().mailbox.post(
        Fields{}.time(now()).number(current_tid()).text(signature_of_class(type)).as(RecordType::class_load));
}

class ClassEvents final : public EventSource {
public:
    ClassEvents() : EventSource{"events of class loading", {}, {JVMTI_EVENT_CLASS_PREPARE}} {}

    void install(jvmtiEventCallbacks& callbacks) override { callbacks.ClassPrepare = on_class_prepare; }
};

ClassEvents& class_source = immortal<ClassEvents>();

}  // namespace

EventSource& class_events() {
    return class_source;
}

}  // namespace perf_java::agent
