#pragma once

#include <optional>
#include <string_view>

#include "attach/find/jvm.h"
#include "os/error.h"

namespace perf_java {

/// A JVM is reached through its memory or by attaching. Neither way's errors mention the other, which may be
/// closed too. Whoever chose a way adds the advice, and only after a look at the other.

/// Why the JVM's memory cannot be read, found by trying.
std::optional<Error> memory_obstacle(const Jvm& jvm);

/// `failure` of an attach, whose fix begins with `advice` if the JVM's memory can be read.
Error with_advice_if_readable(const Error& failure, const Jvm& jvm, std::string_view advice);

/// `failure` to read, whose fix begins with `advice` if nothing is known to stand in the agent's way.
Error with_advice_if_attachable(const Error& failure, const Jvm& jvm, std::string_view advice);

}  // namespace perf_java
