#pragma once

#include <jvmti.h>

#include <cstdint>

/// What `monitor=y` needs besides the agent's lock event: the waits, and who has and wants each monitor. The
/// functions that give a bool give false if the server has gone.
namespace perf_java::agent {

/// HotSpot grants some of these only in Agent_OnLoad.
constexpr jvmtiCapabilities monitor_capabilities{.can_tag_objects = 1,
                                                 .can_get_owned_monitor_info = 1,
                                                 .can_get_current_contended_monitor = 1,
                                                 .can_get_monitor_info = 1,
                                                 .can_generate_monitor_events = 1};

bool note_wait_start(JNIEnv* jni, jthread thread, jobject monitor, jlong timeout_ms);
bool note_wait_end(JNIEnv* jni, jthread thread, jobject monitor);

/// Sends each thread's stack, and once each monitor that a thread holds or waits for. The program runs on
/// meanwhile.
bool send_monitor_dump(JNIEnv* jni, uint32_t depth);

}  // namespace perf_java::agent
