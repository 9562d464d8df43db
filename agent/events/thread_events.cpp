#include <fcntl.h>
#include <unistd.h>

#include "agent/core/event_source.h"
#include "agent/core/vm_structs.h"
#include "agent/events/java_thread.h"
#include "agent/events/thread_timers.h"

namespace perf_java::agent {
namespace {

/// No event says that a thread was renamed, so all are listed now and then, within this share of the time.
constexpr int listing_cost_divisor = 2000;

struct ThreadLayout {
    std::optional<uint64_t> os_thread;
    std::optional<uint64_t> thread_id;
};

ThreadLayout read_thread_layout() {
    const std::optional<uint64_t> os_thread = vm_field("JavaThread", "_osthread");
    return {os_thread ? os_thread : vm_field("Thread", "_osthread"), vm_field("OSThread", "_thread_id")};
}

/// Finds the kernel's id of another Java thread, which JVMTI does not tell.
///
/// `Thread.eetop` points at HotSpot's thread. That may end at any moment, so its memory is read through a
/// pipe, where a bad address is an error and no crash. Only the agent's thread may use this.
class ThreadIds {
public:
    explicit ThreadIds(JNIEnv* jni) : jni_{jni} {
        int ends[2];
        if (!layout().os_thread || !layout().thread_id || pipe2(ends, O_CLOEXEC | O_NONBLOCK) != 0) {
            return;
        }
        read_end_ = Descriptor{ends[0]};
        write_end_ = Descriptor{ends[1]};
        if (jclass type = jni->FindClass("java/lang/Thread")) {
            eetop_ = jni->GetFieldID(type, "eetop", "J");
            jni->DeleteLocalRef(type);
        }
        jni->ExceptionClear();
    }

    /// 0 if the thread has ended, or this JVM is laid out in another way.
    int32_t find(jthread thread) const {
        const jlong java_thread = eetop_ != nullptr ? jni_->GetLongField(thread, eetop_) : 0;
        if (java_thread == 0) {
            return 0;
        }
        const auto os_thread = peek<uint64_t>(java_thread + *layout().os_thread);
        const auto id = peek<int32_t>(os_thread + *layout().thread_id);
        // An ending thread clears the field (HotSpot's ensure_join) before it frees what was read.
        return jni_->GetLongField(thread, eetop_) == java_thread ? id : 0;
    }

private:
    static const ThreadLayout& layout() {
        static const ThreadLayout found = read_thread_layout();
        return found;
    }

    template <typename Value>
    Value peek(uint64_t address) const {
        Value value{};
        const ssize_t size = write(write_end_.get(), reinterpret_cast<const void*>(address), sizeof value);
        return size > 0 && read(read_end_.get(), &value, size) == sizeof value ? value : Value{};
    }

    JNIEnv* jni_;
    jfieldID eetop_ = nullptr;
    Descriptor read_end_;
    Descriptor write_end_;
};

template <typename Message>
void JNICALL on_thread_event(jvmtiEnv* /*env*/, JNIEnv* jni, jthread thread) {
    source_of(Topic::threads).mailbox.post(Message{{now(), current_tid(), name_of_thread(jni, thread)}});
}

void JNICALL on_thread_start(jvmtiEnv* env, JNIEnv* jni, jthread thread) {
    ThreadTimers::add_current_thread();
    on_thread_event<ThreadStart>(env, jni, thread);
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
        callbacks.ThreadStart = guarded<Topic::threads, on_thread_start>;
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
