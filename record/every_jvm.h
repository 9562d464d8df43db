#pragma once

#include <functional>

#include "attach/find/jvm.h"
#include "record/recorder.h"

namespace perf_java {

struct EveryJvmResult {
    size_t recorded = 0;
    size_t failed = 0;
};

/// Calls `record` on a thread of its own for every JVM that the caller may record, now and as they start,
/// until the schedule is over. A JVM whose call throws gets a warning and stops no other; it is tried again
/// in a later period, a minute later at the soonest.
EveryJvmResult record_every_jvm(const Schedule& schedule, const std::function<void(const Jvm&)>& record);

}  // namespace perf_java
