#pragma once

#include <jvmti.h>

#include <cstdint>

namespace perf_java::agent {

/// For this and for object_waits.h. HotSpot grants some of them only in Agent_OnLoad.
constexpr jvmtiCapabilities monitor_capabilities{.can_tag_objects = 1,
                                                 .can_get_owned_monitor_info = 1,
                                                 .can_get_current_contended_monitor = 1,
                                                 .can_get_monitor_info = 1,
                                                 .can_generate_monitor_events = 1};

/// Sends each thread's stack, and once each monitor that a thread holds or waits for. The program runs on
/// meanwhile. False if the server has gone.
bool send_monitor_dump(JNIEnv* jni, uint32_t depth);

}  // namespace perf_java::agent
