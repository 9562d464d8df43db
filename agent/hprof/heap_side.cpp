#include "agent/hprof/heap_side.h"

namespace perf_java::agent {

Outcome load_heap_side(JavaVM* /*jvm*/, Descriptor /*socket*/, const hprof::Settings& /*settings*/) {
    return std::nullopt;
}

void start_heap_side(JNIEnv* /*jni*/) {}
Garbage collect_for_heap_side(JNIEnv* /*jni*/, bool /*is_exiting*/) {
    return Garbage::left;
}
void dump_heap_side(JNIEnv* /*jni*/, Garbage /*garbage*/) {}
void stop_heap_side() {}

}  // namespace perf_java::agent
