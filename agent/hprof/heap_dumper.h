#pragma once

#include <jni.h>

#include <string>

#include "agent/core/system.h"

namespace perf_java::agent {

/// Has the JVM write its own heap dump, as HotSpotDiagnosticMXBean.dumpHeap does. It calls that method's
/// native half directly, so no class is loaded, no Java code runs, and a full heap is no obstacle.
class HeapDumper {
public:
    /// It allocates a Java string.
    void start(JNIEnv* jni);

    /// Writes `heap_file_name` in `folder`. Gives the cause of a failure, or nothing.
    std::string dump(JNIEnv* jni, const std::string& folder, bool collects_first) const;

private:
    /// The file's path goes through this descriptor, which `dump` points at the folder. So the string can be
    /// made ahead, and the folder's name need not fit the JVM's character set.
    Descriptor folder_;
    jobject path_ = nullptr;
};

}  // namespace perf_java::agent
