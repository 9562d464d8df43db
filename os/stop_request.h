#pragma once

namespace perf_java {

/// From now on Ctrl-C, SIGTERM and SIGHUP ask for a stop and do not end the program.
void catch_stop_requests();

/// The signal that asked for a stop, or 0.
int stop_request();

/// How many requests another process has sent. Those of a terminal, which go to the whole job, do not count.
unsigned direct_stop_requests();

}  // namespace perf_java
