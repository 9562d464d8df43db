#include "agent/hprof/heap_liveness.h"

#include "agent/core/java.h"

namespace perf_java::agent {
namespace {

/// An environment for one walk, whose tags go with it.
class HeapWalk {
public:
    HeapWalk() {
        const jvmtiCapabilities tags{.can_tag_objects = 1};
        is_possible_ = java_vm->GetEnv(reinterpret_cast<void**>(&env_), JVMTI_VERSION_1_2) == JNI_OK &&
                       env_->AddCapabilities(&tags) == JVMTI_ERROR_NONE;
    }
    HeapWalk(const HeapWalk&) = delete;
    HeapWalk& operator=(const HeapWalk&) = delete;
    ~HeapWalk() {
        if (env_ != nullptr) {
            env_->DisposeEnvironment();
        }
    }

    explicit operator bool() const { return is_possible_; }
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
    jvmtiEnv* env_ = nullptr;
    bool is_possible_ = false;
};

}  // namespace

void HeapCollector::start(JNIEnv* jni) {
    look_at_threads();
    make_witness(jni);
}

// A thread has no name until it has run, and at the exit only the workers are left. Without /proc, nothing
// is known.
void HeapCollector::look_at_threads() {
    may_hang_ = may_hang_ || thread_named({""}) == 0 ||
                thread_named({"ZDriver", "XDriver", "ZWorker", "XWorker", "Shenand", "ShenControl"}) != 0;
}

void HeapCollector::make_witness(JNIEnv* jni) {
    jobject local = jni->NewByteArray(0);
    jni->ExceptionClear();
    jni->DeleteGlobalRef(witness_.exchange(jni->NewGlobalRef(local)));
    jni->DeleteLocalRef(local);
}

bool HeapCollector::collect(JNIEnv* jni, bool is_exiting) {
    look_at_threads();
    if (is_exiting && may_hang_) {
        return false;
    }
    jobject held = witness_.exchange(nullptr);
    jweak witness = jni->NewWeakGlobalRef(held);
    jni->ExceptionClear();
    jni->DeleteGlobalRef(held);
    jvmti->ForceGarbageCollection();
    if (witness == nullptr) {
        return false;
    }
    jobject survivor = jni->NewGlobalRef(witness);
    jni->DeleteWeakGlobalRef(witness);
    if (survivor != nullptr) {
        jni->DeleteGlobalRef(witness_.exchange(survivor));
    } else if (!is_exiting) {
        make_witness(jni);
    }
    return survivor == nullptr;
}

std::vector<jobject> reachable_objects() {
    constexpr jlong reached = 1;
    const HeapWalk walk;
    jint count = 0;
    JvmtiArray<jobject> objects;
    if (!walk || !walk.follow(JVMTI_HEAP_FILTER_TAGGED, [](jlong& tag) { tag = reached; }) ||
        walk->GetObjectsWithTags(1, &reached, &count, objects.target(), nullptr) != JVMTI_ERROR_NONE) {
        return {};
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
