#pragma once

#include <string>
#include <string_view>

namespace perf_java {

/// The name of one of HotSpot's own threads as it is on every JDK, from the 15 bytes that the kernel has of
/// it: `VM Periodic Task Thread` for `VM Periodic Tas` and for `VM Peri..Thread`. Any other name stays as it
/// is.
std::string jvm_thread_name(std::string_view kernel_name);

}  // namespace perf_java
