#include "agent/hprof/heap_liveness.h"

#include "agent/core/java.h"

namespace perf_java::agent {
namespace {

/// An environment for one walk, whose tags go with it.
class HeapWalk {
public:
    HeapWalk() = default;
    HeapWalk(const HeapWalk&) = delete;
    HeapWalk& operator=(const HeapWalk&) = delete;
    ~HeapWalk() {
        if (env_ != nullptr) {
            env_->DisposeEnvironment();
        }
    }

    explicit operator bool() const { return env_ != nullptr; }
    jvmtiEnv* operator->() const { return env_; }

    /// `visit` gets the tag at the end of each reference. It runs on the JVM's own thread, in a pause.
    template <typename Visit>
    bool follow(jint filter, const Visit& visit) const {
        jvmtiHeapCallbacks callbacks{};
        callbacks.heap_reference_callback = [](jvmtiHeapReferenceKind, const jvmtiHeapReferenceInfo*, jlong,
                                               jlong, jlong, jlong* tag, jlong*, jint, void* visit) -> jint {
            (*static_cast<const Visit*>(visit))(*tag);
            return JVMTI_VISIT_OBJECTS;
        };
        return env_->FollowReferences(filter, nullptr, nullptr, &callbacks, &visit) == JVMTI_ERROR_NONE;
    }

private:
    jvmtiEnv* env_ = new_environment({.can_tag_objects = 1}, {});
};

}  // namespace

std::vector<jobject> reachable_objects(JNIEnv* jni) {
    constexpr jlong reached = 1;
    const HeapWalk walk;
    jint count = 0;
    JvmtiArray<jobject> objects;
    if (!walk || !walk.follow(JVMTI_HEAP_FILTER_TAGGED, [](jlong& tag) { tag = reached; }) ||
        walk->GetObjectsWithTags(1, &reached, &count, objects.target(), nullptr) != JVMTI_ERROR_NONE) {
        return {};
    }
    // With -Xcheck:jni, the JVM would warn of them on its stdout.
    if (jni->EnsureLocalCapacity(count) != JNI_OK) {
        jni->ExceptionClear();
    }
    return {objects.get(), objects.get() + count};
}

bool drop_unreachable(JNIEnv* jni, TrackedObjects& objects) {
    std::vector<bool> is_reached(objects.gathered());
    const HeapWalk walk;
    if (!walk) {
        return false;
    }
    jlong last_tag = 0;
    objects.for_each([&](const TrackedObject& tracked) { walk->SetTag(tracked.object, ++last_tag); });
    if (!walk.follow(JVMTI_HEAP_FILTER_UNTAGGED, [&](const jlong& tag) { is_reached[tag - 1] = true; })) {
        return false;
    }
    size_t index = 0;
    objects.drop(jni, [&](const TrackedObject& /*tracked*/) { return !is_reached[index++]; });
    return true;
}

}  // namespace perf_java::agent
