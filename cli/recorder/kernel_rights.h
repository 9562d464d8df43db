#pragma once

namespace perf_java {

/// Whether perf may take samples in the kernel: as root, with CAP_PERFMON, or at a perf_event_paranoid
/// below 2.
bool may_sample_kernel();

}  // namespace perf_java
