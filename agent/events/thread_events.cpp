#include "agent/core/event_source.h"
#include "agent/events/thread_ids.h"

namespace perf_java::agent {
namespace {

/// No event says that a thread was renamed, so all are listed now and then, within this share of the time.
constexpr int listing_cost_divisor = 2000;

template <typename Message>
void post_thread(int32_t tid, std::string name) {
    source_of(Topic::threads).mailbox.post(Message{ThreadName{now(), tid, std::move(name)}});
}

void JNICALL on_thread_start(jvmtiEnv* /*env*/, JNIEnv* jni, jthread thread) {
    post_thread<ThreadStart>(current_tid(), name_of_thread(jni, thread));
}

void JNICALL on_thread_end(jvmtiEnv* /*env*/, JNIEnv* jni, jthread thread) {
    post_thread<ThreadEnd>(current_tid(), name_of_thread(jni, thread));
}

void post_all_thread_names(JNIEnv* jni) {
    const ThreadIds ids{jni};
    jint count = 0;
    JvmtiArray<jthread> threads;
    if (jvmti->GetAllThreads(&count, threads.target()) != JVMTI_ERROR_NONE) {
        return;
    }
    // -Xcheck:jni warns of more references than were announced.
    if (jni->EnsureLocalCapacity(count + 16) != JNI_OK) {
        jni->ExceptionClear();
    }
    for (jthread thread : std::span{threads.get(), static_cast<size_t>(count)}) {
        if (const auto tid = static_cast<int32_t>(ids.find(thread)); tid != 0) {
            post_thread<ThreadName>(tid, name_of_thread(jni, thread));
        }
        jni->DeleteLocalRef(thread);
    }
}

class ThreadEvents final : public EventSource {
public:
    ThreadEvents()
        : EventSource{{Topic::threads},
                      "events of threads",
                      {},
                      {JVMTI_EVENT_THREAD_END, JVMTI_EVENT_THREAD_START}} {}

    void install(jvmtiEventCallbacks& callbacks) override {
        callbacks.ThreadStart = guarded<Topic::threads, on_thread_start>;
        callbacks.ThreadEnd = guarded<Topic::threads, on_thread_end>;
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
