#pragma once

#include <functional>

#include "agent/core/java.h"

/// Asks for the JVM's stubs without crashing a JVM that is older than 17.
///
/// A thread that needs a new dispatch stub asks twice whether any agent wants DynamicCodeGenerated: first to
/// prepare for the event, then to post it. If the event is turned on between the two, HotSpot aborts
/// (JDK-8212155). So there we never turn it on.
///
/// GenerateEvents still needs it on, but looks only at a bit in the caller's environment. The threads look at
/// a flag that HotSpot works out from other bits. So we set that one bit ourselves, during the call, in an
/// environment that has no other use.
namespace perf_java::agent {

/// Whether DynamicCodeGenerated may be turned on.
inline bool may_listen_for_stubs() {
    return jvmti_version() >= 17;
}

/// Calls `callback` on this thread for each stub. If the JVM may be listened to, the event must be on with
/// that callback. The calls may begin anew, and `start_over` is called before that.
Outcome generate_stub_events(jvmtiEventDynamicCodeGenerated callback,
                             const std::function<void()>& start_over);

}  // namespace perf_java::agent
