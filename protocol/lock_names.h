#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace perf_java {

/// Stands for the class of a monitor at which a thread waited before the recording began.
constexpr std::string_view unknown_monitor_signature = "L(unknown monitor);";

/// The signature of the lock that a synchronizer of this class belongs to, or nothing if it is no lock's.
///
/// By custom a lock keeps its AbstractQueuedSynchronizer in a nested class whose name ends with `Sync`. So do
/// latches and some futures, whose threads wait for an event and contend for nothing.
inline std::optional<std::string> lock_of_synchronizer(std::string_view signature) {
    std::string_view name = signature.substr(0, signature.rfind(';'));
    if (const size_t nested = name.rfind('$'); nested != std::string_view::npos && name.ends_with("Sync")) {
        name = name.substr(0, nested);
    }
    if (name.ends_with("Latch") || name.ends_with("Future") || name.ends_with("FutureTask")) {
        return std::nullopt;
    }
    return std::string{name} + ';';
}

}  // namespace perf_java
