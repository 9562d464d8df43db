#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>

#include "hotspot/bytecodes.h"

namespace perf_java {

namespace unwind {
class CodeMap;
class Walker;
}  // namespace unwind

/// A thread's user-mode registers.
struct Registers {
    uint64_t pc = 0;
    uint64_t sp = 0;
    uint64_t fp = 0;
    /// The others, by the numbers that machine code gives them. Code that is building or removing a frame
    /// keeps parts of it here.
    std::array<uint64_t, 32> general{};
};

/// All that differs between the processors whose stack snapshots can be walked.
struct Arch {
    /// As uname has it.
    std::string_view name;
    /// How many registers perf can sample there, which tells the processor of a recording that does not name
    /// it.
    int perf_register_count;
    /// From PERF_SAMPLE_REGS_USER: one value for each bit of the event's `sample_regs_user`.
    /// Nothing if pc or sp is missing.
    std::optional<Registers> (*registers_from_perf)(uint64_t mask, std::span<const uint64_t> values);
    std::unique_ptr<unwind::Walker> (*make_walker)(unwind::CodeMap& code);
    /// Each from the target of a backward jump to that jump.
    std::vector<hotspot::CodeRange> (*loops_in)(std::string_view code);
};

/// Null if this processor has no rules. Record frame pointers then, whose addresses get names on any.
const Arch* native_arch();

}  // namespace perf_java
