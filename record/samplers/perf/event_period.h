#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>

namespace perf_java {

/// For an event that the kernel counts one by one, such as a page fault: how many to let pass for each
/// sample, so that the process gives about `frequency_hz` samples a second. Nothing for any other event.
///
/// The kernel can keep a rate by itself, but when events slow down it cuts a period short and still reports
/// the whole. So after each burst, samples would weigh many times too much.
std::optional<uint64_t> fixed_period(pid_t pid, const std::string& event, int frequency_hz);

}  // namespace perf_java
