#pragma once

#include "agent/core/java.h"

/// HotSpot's own events for a virtual thread that leaves its carrier or comes back. Such a thread parks
/// without `Unsafe.park`, unless it is pinned.
namespace perf_java::agent {

/// Both run on the virtual thread, with its frames on the stack, even a little after `unwatch_switches`. They
/// must guard themselves.
struct SwitchWatcher {
    void (*before_unmount)(JNIEnv* jni, jthread thread);
    void (*after_mount)(JNIEnv* jni, jthread thread);
};

/// For the agent's thread. False if the JVM can have virtual threads and refuses. `watcher` must last for
/// ever.
bool watch_switches(const SwitchWatcher& watcher);
void unwatch_switches();

}  // namespace perf_java::agent
