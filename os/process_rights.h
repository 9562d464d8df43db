#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "os/error.h"
#include "os/process_status.h"

/// Why the kernel keeps a process, or a system call, from this program. It answers every such case with the
/// same two error numbers, and only some are cured by sudo. Each cause is a clause, to follow a colon.
namespace perf_java {

/// A number under /proc/sys/kernel, such as "yama/ptrace_scope".
std::optional<int> kernel_setting(const std::string& name);

/// Whether this program has one of the CAP_ values of linux/capability.h.
bool has_capability(int capability);

/// Why the process may be neither sampled nor read: the rules of "ptrace access mode checking" in ptrace(2).
std::optional<Error> inspection_obstacle(const ProcessStatus& process);

/// Why Yama forbids reading the memory of a process that is no descendant.
std::optional<Error> yama_obstacle();

/// For a `call` that failed where the kernel's own rules would allow it. Nothing unless a filter is in
/// force. Container runtimes let the call pass for a container with `capability`.
std::optional<Error> seccomp_obstacle(std::string_view call, std::string_view capability);

/// "Run it as root: sudo ...", with this program's own command line up to the user's command.
std::string run_as_root_hint();

}  // namespace perf_java
