#include "agent/core/event_source.h"
#include "agent/events/java_thread.h"
#include "agent/events/thread_ids.h"

namespace perf_java::agent {
namespace {

/// No event says that a thread was renamed, so all are listed now and then, within this share of the time.
constexpr int listing_cost_divisor = 2000;

template <typename Message>
void JNICALL on_thread_event(jvmtiEnv* /*env*/, JNIEnv* jni, jthread thread) {
    source_of(Topic::threads).mailbox.post(Message{{now(), current_tid(), name_of_thread(jni, thread)}});
}

void post_all_thread_names(JNIEnv* jni) {
    const ThreadIds ids{jni};
    for_each_thread(jni, [&](jthread thread) {
        if (const int32_t tid = ids.find(thread); tid != 0) {
            source_of(Topic::threads).mailbox.post(ThreadName{now(), tid, name_of_thread(jni, thread)});
        }
    });
}

class ThreadEvents final : public EventSource {
public:
    ThreadEvents()
        : EventSource{{Topic::threads},
                      "events of threads",
                      {},
                      {JVMTI_EVENT_THREAD_END, JVMTI_EVENT_THREAD_START}} {}

    void install(jvmtiEventCallbacks& callbacks) override {
        callbacks.ThreadStart = guarded<Topic::threads, on_thread_event<ThreadStart>>;
        callbacks.ThreadEnd = guarded<Topic::threads, on_thread_event<ThreadEnd>>;
    }

    void welcome(JNIEnv* jni) override {
        const Time start = now();
        post_all_thread_names(jni);
        next_listing_ =
            start + std::min<Time>((now() - start) * listing_cost_divisor, std::chrono::seconds{30});
    }

    void refresh(JNIEnv* jni) override {
        if (now() >= next_listing_) {
            welcome(jni);
        }
    }

private:
    Time next_listing_{};
};

[[maybe_unused]] const ThreadEvents& thread_source = immortal<ThreadEvents>();

}  // namespace
}  // namespace perf_java::agent
