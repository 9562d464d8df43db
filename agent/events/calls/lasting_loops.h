#pragma once

#include <map>

#include "agent/events/calls/instrumenter.h"

namespace perf_java::agent {

/// A call that is running while its class is retransformed keeps the old version of its method, which HotSpot
/// never compiles again. No agent can change that. This finds the calls to which it matters: those with a
/// loop that are on a busy thread's stack at two looks.
class LastingLoops {
public:
    explicit LastingLoops(JNIEnv* jni) : jni_{jni}, first_look_{busy_stacks()} {}

    /// Such as "com.shop.Server.run, com.shop.Pump.run", or empty.
    std::string names_in(const std::map<ClassKey, uint32_t>& classes) const;

private:
    /// By Java's id of the thread, outermost first.
    using Stacks = std::map<int64_t, std::vector<jmethodID>>;

    Stacks busy_stacks() const;
    bool has_loop(jmethodID method) const;

    JNIEnv* jni_;
    Stacks first_look_;
};

}  // namespace perf_java::agent
