#include "attach/find/jvm_flags.h"

namespace perf_java {

JvmFlags parse_jvm_flags(const std::vector<std::string>& arguments) {
    JvmFlags flags;
    for (const std::string_view argument : arguments) {
        if (argument == "-Xrs") {
            flags.reduces_signals = true;
        }
        if (constexpr std::string_view start = "-XX:HeapDumpPath="; argument.starts_with(start)) {
            flags.heap_dump_path = argument.substr(start.size());
        }
        if (!argument.starts_with("-XX:+") && !argument.starts_with("-XX:-")) {
            continue;
        }
        const bool is_on = argument[4] == '+';
        const std::string_view name = argument.substr(5);
        if (name == "PreserveFramePointer") {
            flags.preserve_frame_pointer = is_on;
        } else if (name == "DebugNonSafepoints") {
            flags.debug_non_safepoints = is_on;
        } else if (name == "EnableDynamicAgentLoading") {
            flags.dynamic_agent_loading = is_on;
        } else if (name == "DisableAttachMechanism") {
            flags.attach_is_disabled = is_on;
        } else if (name == "AlwaysPreTouch") {
            flags.pretouches_heap = is_on;
        } else if (name == "ReduceSignalUsage") {
            flags.reduces_signals = is_on;
        }
    }
    return flags;
}

}  // namespace perf_java
