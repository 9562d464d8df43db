#pragma once

#include <jni.h>

#include <atomic>

namespace perf_java::agent {

/// Forces collections, and knows when that cannot be done.
///
/// An exiting JVM stops ZGC and Shenandoah before it tells agents. A collection that is asked for afterwards
/// never ends, and neither does one that was under way. The signal dispatcher must not be caught in one: it
/// still holds the list of threads from its search for deadlocks, and DestroyJavaVM would wait for that for
/// ever. So with those collectors a short-lived thread does the waiting.
class HeapCollector {
public:
    /// It allocates a Java object.
    void start(JNIEnv* jni);

    /// False if the JVM has not collected.
    bool collect(JNIEnv* jni, bool is_exiting);
    /// Ends the wait of a `collect` on another thread.
    void give_up() { has_given_up_ = true; }

    bool may_hang() const { return may_hang_; }

private:
    enum class Attempt : uint8_t { under_way, collected, failed };

    bool collect_here(JNIEnv* jni, bool is_exiting);
    bool collect_on_new_thread();
    void attach_and_collect();
    void make_witness(JNIEnv* jni);

    bool may_hang_ = true;
    std::atomic<bool> has_given_up_{false};
    std::atomic<Attempt> attempt_{Attempt::failed};
    /// The JVM also reports success when it has skipped the collection, so this is let go first, and must
    /// die. It is made ahead, since the heap may be full.
    std::atomic<jobject> witness_{nullptr};
};

}  // namespace perf_java::agent
