#include "agent/hprof/heap_collector.h"

#include <pthread.h>
#include <unistd.h>

#include "agent/core/java.h"
#include "agent/hprof/sites_counter.h"
#include "agent/hprof/sites_flags.h"

USE_OLDEST_GLIBC(pthread_create);
USE_OLDEST_GLIBC(pthread_attr_setstacksize);

namespace perf_java::agent {

void HeapCollector::start(JNIEnv* jni) {
    may_hang_ = may_collect_concurrently();
    make_witness(jni);
}

void HeapCollector::make_witness(JNIEnv* jni) {
    jobject local = jni->NewByteArray(0);
    jni->ExceptionClear();
    jni->DeleteGlobalRef(witness_.exchange(jni->NewGlobalRef(local)));
    jni->DeleteLocalRef(local);
}

bool HeapCollector::collect(JNIEnv* jni, bool is_exiting) {
    if (!may_hang_) {
        const OwnAllocations own;
        return collect_here(jni, is_exiting);
    }
    if (is_exiting) {
        give_up();
    }
    return !has_given_up_ && collect_on_new_thread();
}

bool HeapCollector::collect_here(JNIEnv* jni, bool is_exiting) {
    jobject held = witness_.exchange(nullptr);
    jweak witness = jni->NewWeakGlobalRef(held);
    jni->ExceptionClear();
    jni->DeleteGlobalRef(held);
    const bool seems_done = jvmti->ForceGarbageCollection() == JVMTI_ERROR_NONE;
    jobject survivor = jni->NewGlobalRef(witness);
    if (witness != nullptr) {
        jni->DeleteWeakGlobalRef(witness);
    }
    if (survivor != nullptr) {
        jni->DeleteGlobalRef(witness_.exchange(survivor));
    } else if (!is_exiting) {
        make_witness(jni);
    }
    return seems_done && witness != nullptr && survivor == nullptr;
}

bool HeapCollector::collect_on_new_thread() {
    const auto run = [](void* self) -> void* {
        static_cast<HeapCollector*>(self)->attach_and_collect();
        return nullptr;
    };
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, 1 << 20);
    attempt_ = Attempt::under_way;
    if (pthread_t thread{}; pthread_create(&thread, &attributes, run, this) != 0) {
        attempt_ = Attempt::failed;
    }
    pthread_attr_destroy(&attributes);
    while (attempt_ == Attempt::under_way && !has_given_up_) {
        usleep(1000);
    }
    return attempt_ == Attempt::collected;
}

void HeapCollector::attach_and_collect() {
    const OwnAllocations own;
    char name[] = "perf-java collector";
    JavaVMAttachArgs arguments{JNI_VERSION_1_6, name, nullptr};
    JNIEnv* jni = nullptr;
    bool has_collected = false;
    if (java_vm->AttachCurrentThreadAsDaemon(reinterpret_cast<void**>(&jni), &arguments) == JNI_OK) {
        has_collected = collect_here(jni, /*is_exiting=*/false);
        java_vm->DetachCurrentThread();
    }
    attempt_ = has_collected ? Attempt::collected : Attempt::failed;
}

}  // namespace perf_java::agent
