#pragma once

#include <vector>

#include "agent/hprof/heap_objects.h"

/// Tells live objects from garbage.
namespace perf_java::agent {

/// Forces collections, and knows when that cannot be done.
class HeapCollector {
public:
    /// It allocates a Java object, as does a `collect` that succeeds.
    void start(JNIEnv* jni);

    /// False if the JVM has not collected. It needs no room in the heap, which may be full.
    bool collect(JNIEnv* jni, bool is_exiting);

    /// An exiting JVM stops ZGC and Shenandoah before it tells agents, and a collection then never ends. That
    /// goes for one that was begun just before, too.
    bool may_hang() const { return may_hang_; }

private:
    void look_at_threads();
    void make_witness(JNIEnv* jni);

    std::atomic<bool> may_hang_{false};
    /// The JVM also reports success when it has skipped the collection, so this is let go first, and must
    /// die.
    std::atomic<jobject> witness_{nullptr};
};

/// Local references to all that the roots reach, or nothing if the JVM refuses.
std::vector<jobject> reachable_objects();

/// Drops the gathered objects that the roots do not reach, which needs no collector. Weak references are
/// followed like any other. False if the JVM refuses.
bool drop_unreachable(JNIEnv* jni, TrackedObjects& objects);

}  // namespace perf_java::agent
