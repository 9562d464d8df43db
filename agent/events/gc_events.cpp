// The callbacks run inside the pause, where JNI and nearly all of JVMTI are forbidden. They call neither.

#include <atomic>

#include "agent/code/service_thread.h"
#include "agent/core/event_source.h"

namespace perf_java::agent {
namespace {

std::atomic<Time::rep> pause_start{0};

void JNICALL on_pause_start(jvmtiEnv* /*env*/) {
    pause_start = now().count();
    await_sleeping_service_thread();
}

void JNICALL on_pause_end(jvmtiEnv* /*env*/) {
    if (const Time start{pause_start.exchange(0)}; start != Time{}) {
        source_of(Topic::gc).mailbox.post(GcPause{start, now() - start});
    }
}

class GcEvents final : public EventSource {
public:
    GcEvents()
        : EventSource{{Topic::gc},
                      "events of garbage collection",
                      {.can_generate_garbage_collection_events = 1},
                      {JVMTI_EVENT_GARBAGE_COLLECTION_FINISH, JVMTI_EVENT_GARBAGE_COLLECTION_START}} {}

    void install(jvmtiEventCallbacks& callbacks) override {
        // It protects the JVM, so it must run even when memory has run out or this source has failed.
        callbacks.GarbageCollectionStart = on_pause_start;
        callbacks.GarbageCollectionFinish = guarded<Topic::gc, on_pause_end>;
    }

private:
    void clean_up(JNIEnv* /*jni*/) override {
        // The events of code are off by now, but the JVM may still have some queued.
        await_sleeping_service_thread();
        pause_start = 0;
    }
};

[[maybe_unused]] const GcEvents& gc_source = immortal<GcEvents>();

}  // namespace
}  // namespace perf_java::agent
