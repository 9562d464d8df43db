#pragma once

#include <linux/perf_event.h>

#include <optional>
#include <string>
#include <vector>

#include "os/fd.h"

namespace perf_java {

/// The kernel's counter for one of perf's common events, by its plain name. Nothing for any other text.
std::optional<perf_event_attr> counter_named(const std::string& name);

/// Whether the kernel counts it one by one, as it does page faults.
bool is_occurrence(const perf_event_attr& counter);

/// Gives a clock a random period within 1% of its own. A clock in step with other work, such as the wake-ups
/// of a second recorder, would find that work each time and never the thread that it interrupts.
perf_event_attr out_of_step(perf_event_attr counter);

/// Opens it, `out_of_step`, on each processor that is online, for the process `pid` or, with -1, for whatever
/// runs there. Throws if any refuses.
std::vector<Fd> open_on_each_processor(perf_event_attr counter, pid_t pid, const std::string& name);

}  // namespace perf_java
