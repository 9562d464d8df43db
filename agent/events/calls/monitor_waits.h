#pragma once

namespace perf_java::agent {

/// For the agent's thread, before the next.
void prepare_monitor_waits();

/// A `synchronized` method has its monitor before its first probe runs. While this is on, the wait for that
/// is noted in the thread's CallThread, for the probe to add.
void watch_monitor_waits(bool is_on);

}  // namespace perf_java::agent
