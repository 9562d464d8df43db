#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <vector>

#include "hotspot/code_blob.h"
#include "stacks/unwind/stack_memory.h"
#include "stacks/unwind/x86/instruction.h"

namespace perf_java::x86 {

/// The registers at some point of a run.
struct Machine {
    uint64_t pc = 0;
    /// One more than there are, so that `no_register` has a place.
    std::array<uint64_t, no_register + 1> registers{};
    /// The newest of the run's writes to the stack on the way here, or -1.
    int32_t last_write = -1;
    /// Whether a `leave` or a `pop rbp` was on the way.
    bool has_left_frame = false;

    uint64_t sp() const { return registers[rsp]; }
    uint64_t fp() const { return registers[rbp]; }
};

/// The first that a run found of each way out.
struct Exits {
    /// At a `ret`, so the return address is at sp. It ends the run.
    std::optional<Machine> at_return;
    /// At a call that has a debug record, where a compiled method's frame is whole. It ends the run.
    std::optional<Machine> at_recorded_call;
    /// At the end of the prologue. The run goes on, since older JDKs may misplace that end.
    std::optional<Machine> after_prologue;
    /// After a jump through a register or memory. `pc` is the target, or 0 if that is in memory.
    std::optional<Machine> after_indirect_jump;
    /// After a jump out of the blob.
    std::optional<Machine> after_tail_jump;
    std::optional<Machine> at_goal;
    /// Some path aligns the stack, or moves it by an amount that is not known, as alloca does.
    bool may_have_lost_sp = false;
};

/// Finds a frame by running the code ahead, on paper.
///
/// HotSpot's code has no unwind tables, and a sample can land anywhere: in a prologue, between two pushes of
/// a collector's barrier, in a stub that aligns its stack. But all code must find its own way back. So this
/// follows the instructions from the pc, minding only those that move the stack or a register that may point
/// into it, until it comes to a place where the frame is known:
///
///         pop  rcx          <- pc      sp + 8
///         jmp  resume
///     resume:
///         add  rsp, 0x20               sp + 0x28
///         pop  rbp                     sp + 0x30, and rbp is the caller's
///         ret                          so the return address is at sp + 0x30
///
/// Every path has the same stack depth, so conditions do not matter: a branch is taken only when the other
/// way leads nowhere. Calls are taken to return. No rule here depends on a JDK, a compiler or a collector.
class RunAhead {
public:
    /// Follows `most_steps` instructions at most. With a `goal` it follows every path, and no exit ends it.
    /// The result lasts until the next run.
    const Exits& run(const hotspot::CodeBlob& blob, const unwind::StackMemory& stack, const Machine& start,
                     int most_steps, uint64_t goal = 0);

    /// The stack as it is at `machine`, which comes from the last run.
    uint64_t word(const Machine& machine, uint64_t address) const;

private:
    struct Write {
        uint64_t address;
        uint64_t value;
        int32_t previous;
    };

    /// False at the end of a path.
    bool step(const hotspot::CodeBlob& blob, Machine& machine);
    void move_data(const Instruction& instruction, Machine& machine);
    void write(Machine& machine, uint64_t address, uint64_t value);
    bool is_first_visit(uint64_t pc);

    unwind::StackMemory stack_;
    Exits exits_;
    std::vector<Write> writes_;
    std::vector<Machine> branches_;
    std::vector<uint64_t> visited_;
};

}  // namespace perf_java::x86
