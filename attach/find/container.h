#pragma once

#include <string>
#include <string_view>

#include "os/process_status.h"

namespace perf_java {

/// The first 12 digits of the id by which Docker, containerd, CRI-O and Podman name a container's cgroup,
/// from the text of /proc/PID/cgroup. Empty if there is none.
std::string container_id(std::string_view cgroups);

/// See `Jvm::container`.
std::string describe_container(const ProcessStatus& process);

}  // namespace perf_java
