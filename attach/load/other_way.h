#pragma once

#include <optional>
#include <string_view>

#include "attach/find/jvm.h"
#include "os/error.h"

/// A JVM is reached through its memory or by attaching. The errors of one way do not suggest the other, since
/// that may be closed too. These functions look at the other way, and add the advice only if it is open.
namespace perf_java {

/// Why the JVM's memory cannot be read, found by trying.
std::optional<Error> memory_obstacle(const Jvm& jvm);

/// `failure` of an attach, whose fix begins with `advice` if the JVM's memory can be read.
Error with_advice_if_readable(const Error& failure, const Jvm& jvm, std::string_view advice);

/// `failure` to read, whose fix begins with `advice` if nothing is known to stand in the agent's way.
Error with_advice_if_attachable(const Error& failure, const Jvm& jvm, std::string_view advice);

}  // namespace perf_java
