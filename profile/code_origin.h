#pragma once

#include <string>
#include <vector>

#include "profile/stack_tables.h"

namespace perf_java {

/// Whose code a frame is.
enum class Origin : uint8_t {
    /// No code that anyone wrote: a mark such as `[truncated]`, a lambda's class, a proxy.
    none,
    /// The class that ends the stack of an allocation, a lock or a throw.
    leaf_class,
    kernel,
    /// Any native code but the JVM's.
    native,
    /// HotSpot, its stubs and its launcher.
    jvm,
    jdk,
    /// A well-known library. Any other counts as the application.
    library,
    application,
};

inline bool is_outside_the_jdk(Origin origin) {
    return origin == Origin::library || origin == Origin::application;
}

struct FrameOrigin {
    Origin origin = Origin::none;
    /// A method's is `java.lang.Thread.sleep`, however the input and the output spell it.
    std::string name;
};

/// For each FrameId. The frames need not be spelled.
std::vector<FrameOrigin> frame_origins(const StackTables& tables);

}  // namespace perf_java
