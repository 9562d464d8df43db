#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <span>

namespace perf_java {

/// Whether this processor has rules for walking stack snapshots. Without them, record frame pointers.
/// JvmUnwinder names addresses on any processor.
#if defined(__x86_64__)
constexpr bool can_unwind_snapshots = true;
#else
constexpr bool can_unwind_snapshots = false;
#endif

/// A thread's user-mode registers.
struct Registers {
    uint64_t pc = 0;
    uint64_t sp = 0;
    uint64_t fp = 0;
    /// The others, by the numbers that machine code gives them. Code that is building or removing a frame
    /// keeps parts of it here.
    std::array<uint64_t, 32> general{};
};

/// From PERF_SAMPLE_REGS_USER: one value for each bit of the event's `sample_regs_user`.
/// Nothing if pc or sp is missing, or on a processor without rules.
std::optional<Registers> registers_from_perf(uint64_t mask, std::span<const uint64_t> values);

}  // namespace perf_java
