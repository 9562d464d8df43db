#pragma once

#include <jvmti.h>

#include "agent/core/system.h"

namespace perf_java::agent {

/// Finds the kernel's id of another Java thread, which JVMTI does not tell.
///
/// `Thread.eetop` points at HotSpot's thread, whose layout HotSpot exports for debuggers. That thread may end
/// at any moment, so its memory is read through the kernel, where a bad address is an error and no crash.
class ThreadIds {
public:
    explicit ThreadIds(JNIEnv* jni);

    /// 0 if the thread has ended, or this JVM is laid out in another way.
    uint32_t find(jthread thread) const;

private:
    template <typename Value>
    Value peek(uint64_t address) const;

    JNIEnv* jni_;
    jfieldID eetop_ = nullptr;
    Descriptor pipe_out_;
    Descriptor pipe_in_;
};

}  // namespace perf_java::agent
