#pragma once

#include <array>
#include <cstdint>

#include "stacks/unwind/run_ahead.h"
#include "stacks/unwind/x86/instruction.h"

namespace perf_java::x86 {

struct Machine {
    uint64_t pc = 0;
    /// One more than there are, so that `no_register` has a place.
    std::array<uint64_t, no_register + 1> registers{};
    int32_t last_write = -1;
    /// Whether a `leave` or a `pop rbp` was on the way.
    bool has_left_frame = false;

    uint64_t sp() const { return registers[rsp]; }
    uint64_t fp() const { return registers[rbp]; }
};

/// At a return, the return address is at sp.
using Exits = unwind::Exits<Machine>;

class RunAhead final : public unwind::RunAhead<Machine> {
    bool step(const hotspot::CodeBlob& blob, Machine& machine) override;
    void move_data(const Instruction& instruction, Machine& machine);
};

}  // namespace perf_java::x86
