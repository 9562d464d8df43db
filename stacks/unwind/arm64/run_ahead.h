#pragma once

#include <array>
#include <cstdint>

#include "stacks/unwind/arm64/instruction.h"
#include "stacks/unwind/run_ahead.h"

namespace perf_java::arm64 {

struct Machine {
    uint64_t pc = 0;
    /// 0 stands for a value that is not known, sp's too. `no_register` has the last place.
    std::array<uint64_t, no_register + 1> registers{};
    int32_t last_write = -1;
    /// The address of the last instruction on the way.
    uint64_t last_pc = 0;
};

/// At a return, `pc` is where it leads. A way out counts only if sp is known there.
using Exits = unwind::Exits<Machine>;

/// The way out by a jump of either kind, a direct one first.
inline const std::optional<Machine>& after_jump(const Exits& exits) {
    return exits.after_tail_jump ? exits.after_tail_jump : exits.after_indirect_jump;
}

class RunAhead final : public unwind::RunAhead<Machine> {
    bool step(const hotspot::CodeBlob& blob, Machine& machine) override;
    void move_data(const Instruction& instruction, Machine& machine);
};

}  // namespace perf_java::arm64
