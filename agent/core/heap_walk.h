#pragma once

#include <optional>
#include <vector>

#include "agent/core/java.h"

namespace perf_java::agent {

/// One walk from the heap's roots, which needs no collector. It pauses the JVM. Its tags go with it.
class HeapWalk {
public:
    HeapWalk() = default;
    HeapWalk(const HeapWalk&) = delete;
    HeapWalk& operator=(const HeapWalk&) = delete;
    ~HeapWalk();

    /// Local references to all that the roots reach in any way, or nothing if the JVM refuses.
    std::vector<jobject> reachable_objects(JNIEnv* jni);

    /// `object` may be a weak reference that was cleared.
    void ask_about(jobject object);
    /// For each object that was asked about, whether a full collection would keep it. So what only weak and
    /// phantom references hold does not survive. Nothing if the JVM refuses.
    std::optional<std::vector<bool>> survivors(JNIEnv* jni);

private:
    void tag_weak_classes(JNIEnv* jni);

    jvmtiEnv* env_ = new_environment({.can_tag_objects = 1}, {});
    jlong asked_ = 0;
};

}  // namespace perf_java::agent
