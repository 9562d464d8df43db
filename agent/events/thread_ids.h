#pragma once

#include "agent/core/java.h"
#include "agent/core/system.h"

namespace perf_java::agent {

/// Finds the kernel's id of another Java thread, which JVMTI does not tell.
///
/// `Thread.eetop` points at HotSpot's thread. That may end at any moment, so its memory is read through a
/// pipe, where a bad address is an error and no crash. Only the agent's thread may use this.
class ThreadIds {
public:
    explicit ThreadIds(JNIEnv* jni);

    /// 0 if the thread has ended, or this JVM is laid out in another way.
    int32_t find(jthread thread) const;

private:
    template <typename Value>
    Value peek(uint64_t address) const;

    JNIEnv* jni_;
    jfieldID eetop_ = nullptr;
    Descriptor read_end_;
    Descriptor write_end_;
};

}  // namespace perf_java::agent
