#include "agent/core/event_source.h"

namespace perf_java::agent {
namespace {

/// ClassLoad comes once for each loader that a class was asked of. ClassPrepare comes once for the class.
void JNICALL on_class_prepare(jvmtiEnv* /*env*/, JNIEnv* /*jni*/, jthread /*thread*/, jclass type) {
    source_of(Topic::classes).mailbox.post(ClassLoad{now(), current_tid(), signature_of_class(type)});
}

class ClassEvents final : public EventSource {
public:
    ClassEvents()
        : EventSource{{Topic::classes}, "events of class loading", {}, {JVMTI_EVENT_CLASS_PREPARE}} {}

    void install(jvmtiEventCallbacks& callbacks) override {
        callbacks.ClassPrepare = guarded<Topic::classes, on_class_prepare>;
    }
};

[[maybe_unused]] const ClassEvents& class_source = immortal<ClassEvents>();

}  // namespace
}  // namespace perf_java::agent
