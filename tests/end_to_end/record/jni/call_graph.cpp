// The native part of tests/workloads/CallGraph.java. It is built without frame pointers.
#include <jni.h>

extern "C" {

[[gnu::noinline]] jlong native_leaf(jlong seed) {
    auto value = static_cast<unsigned long>(seed);
    for (int i = 0; i < 20'000; ++i) {
        value = value * 31 + (value >> 7);
    }
    return static_cast<jlong>(value);
}

JNIEXPORT jlong JNICALL Java_CallGraph_inNative(JNIEnv* jni, jclass owner, jlong seed) {
    jmethodID call_back = jni->GetStaticMethodID(owner, "calledBack", "(J)J");
    return jni->CallStaticLongMethod(owner, call_back, native_leaf(seed));
}
}
