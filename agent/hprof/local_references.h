#pragma once

#include <jni.h>

namespace perf_java::agent {

/// Frees the local references that are made while it lives.
class LocalReferences {
public:
    /// The capacity takes no memory. It is what -Xcheck:jni allows without a warning, and HotSpot refuses
    /// more than 65,536.
    explicit LocalReferences(JNIEnv* jni) : jni_{jni}, is_pushed_{jni->PushLocalFrame(60'000) == JNI_OK} {
        if (!is_pushed_) {
            jni->ExceptionClear();
        }
    }
    LocalReferences(const LocalReferences&) = delete;
    LocalReferences& operator=(const LocalReferences&) = delete;
    ~LocalReferences() {
        if (is_pushed_) {
            jni_->PopLocalFrame(nullptr);
        }
    }

private:
    JNIEnv* jni_;
    bool is_pushed_;
};

}  // namespace perf_java::agent
