#pragma once

#include <optional>
#include <string>
#include <vector>

namespace perf_java {

/// The JVM's flags that bear on profiling.
struct JvmFlags {
    bool preserve_frame_pointer = false;
    bool debug_non_safepoints = false;
    /// -XX:+EnableDynamicAgentLoading or its opposite. Unset, agents load, with a warning from JDK 21 on.
    std::optional<bool> dynamic_agent_loading;
    /// -XX:+DisableAttachMechanism
    bool attach_is_disabled = false;
    /// -Xrs or -XX:+ReduceSignalUsage
    bool reduces_signals = false;
    /// -XX:+AlwaysPreTouch
    bool pretouches_heap = false;
    /// -XX:HeapDumpPath, or empty.
    std::string heap_dump_path;
};

/// Of two arguments that set one flag, the later counts.
JvmFlags parse_jvm_flags(const std::vector<std::string>& arguments);

}  // namespace perf_java
