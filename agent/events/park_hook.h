#pragma once

#include "agent/core/java.h"

/// Puts a function of ours in the place of the native method `Unsafe.park`, through which every platform
/// thread waits for a lock of java.util.concurrent. No class is changed or defined.
namespace perf_java::agent {

/// One park that is being watched. Both are local references.
struct Park {
    jthread thread;
    jobject blocker;
};

/// Both run on the parking thread, even a little after `unhook_park`, and must guard themselves.
struct ParkWatcher {
    /// Leaves `park` empty if it is of no interest.
    void (*begin)(JNIEnv* jni, Park* park);
    void (*end)(JNIEnv* jni, const Park* park);
};

void install_park_callbacks(jvmtiEventCallbacks& callbacks);

/// For the agent's thread. Each does nothing if it is so already. `watcher` must last for ever.
bool hook_park(JNIEnv* jni, const ParkWatcher& watcher);
void unhook_park(JNIEnv* jni);

}  // namespace perf_java::agent
