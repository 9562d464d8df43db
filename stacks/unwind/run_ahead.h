#pragma once

#include <algorithm>
#include <cstdint>
#include <optional>
#include <vector>

#include "stacks/unwind/code_map.h"
#include "stacks/unwind/stack_memory.h"

namespace perf_java::unwind {

/// How far to run. Most compiled code soon comes to a call or a return. A digest's rounds are unrolled into
/// thousands of instructions, and so is the usual path of a method into which much is inlined. Such a
/// method's frame is nearly always whole, so it gets the long run only when that guess has failed.
constexpr int few_steps = 600;
constexpr int many_steps = 10'000;

/// The first that a run found of each way out.
template <typename Machine>
struct Exits {
    /// At a return. It ends the run.
    std::optional<Machine> at_return;
    /// At a call that has a debug record, where a compiled method's frame is whole. It ends the run.
    std::optional<Machine> at_recorded_call;
    /// At the end of the prologue. The run goes on, since older JDKs may misplace that end.
    std::optional<Machine> after_prologue;
    /// After a jump through a register or memory. `pc` is the target, or 0 if that is not known.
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
///
/// A `Machine` is the registers at some point of a run. It has a `pc`, and `last_write`: the newest of the
/// run's writes to the stack on the way there, or -1.
template <typename Machine>
class RunAhead {
public:
    virtual ~RunAhead() = default;

    /// Follows `most_steps` instructions at most. With a `goal` it follows every path, and no exit ends it.
    /// The result lasts until the next run.
    const Exits<Machine>& run(const hotspot::CodeBlob& blob, const StackMemory& stack, const Machine& start,
                              int most_steps, uint64_t goal = 0) {
        stack_ = stack;
        exits_.at_return = exits_.at_recorded_call = exits_.after_prologue = exits_.after_indirect_jump =
            exits_.after_tail_jump = exits_.at_goal = std::nullopt;
        exits_.may_have_lost_sp = false;
        writes_.clear();
        visited_.clear();
        branches_.assign(1, start);
        const uint64_t prologue_end = blob.frame_complete != 0 ? blob.code_begin + blob.frame_complete : 0;
        while (!branches_.empty() && most_steps > 0 &&
               (goal != 0 || !(exits_.at_return || exits_.at_recorded_call))) {
            Machine machine = branches_.back();
            branches_.pop_back();
            do {
                if (machine.pc == goal) {
                    keep_first(exits_.at_goal, machine);
                }
                if (machine.pc == prologue_end && prologue_end != 0) {
                    keep_first(exits_.after_prologue, machine);
                }
            } while (most_steps-- > 0 && blob.contains(machine.pc) && step(blob, machine));
        }
        return exits_;
    }

    /// The stack as it is at `machine`, which comes from the last run.
    uint64_t word(const Machine& machine, uint64_t address) const {
        for (int32_t index = machine.last_write; index >= 0; index = writes_[index].previous) {
            if (writes_[index].address == address) {
                return writes_[index].value;
            }
        }
        return stack_.word(address);
    }

protected:
    /// Runs one instruction. False at the end of a path, as are the functions below.
    virtual bool step(const hotspot::CodeBlob& blob, Machine& machine) = 0;

    /// These take the machine with its pc after the instruction.
    bool call(const hotspot::CodeBlob& blob, const Machine& machine) {
        if (has_record_at(blob, machine.pc)) {
            exits_.at_recorded_call = machine;
        }
        return !exits_.at_recorded_call;
    }
    bool branch(const Machine& machine, uint64_t target) {
        if (!is_first_visit(machine.pc)) {
            return false;
        }
        branches_.emplace_back(machine).pc = target;
        return true;
    }
    bool jump(const hotspot::CodeBlob& blob, Machine& machine, uint64_t target) {
        const bool is_new = is_first_visit(machine.pc);
        machine.pc = target;
        if (!blob.contains(target)) {
            keep_first(exits_.after_tail_jump, machine);
        }
        return is_new;
    }
    bool jump_indirectly(Machine& machine, uint64_t target) {
        machine.pc = target;
        keep_first(exits_.after_indirect_jump, machine);
        return false;
    }

    void write(Machine& machine, uint64_t address, uint64_t value) {
        if (writes_.size() < most_writes) {
            writes_.push_back({address, value, machine.last_write});
            machine.last_write = int32_t(writes_.size() - 1);
        }
    }

    Exits<Machine> exits_;

private:
    /// These bound the work for one instruction, whatever the code is.
    static constexpr size_t most_forks = 256;
    static constexpr size_t most_writes = 512;

    struct Write {
        uint64_t address;
        uint64_t value;
        int32_t previous;
    };

    static void keep_first(std::optional<Machine>& exit, const Machine& machine) {
        if (!exit) {
            exit = machine;
        }
    }
    bool is_first_visit(uint64_t pc) {
        if (visited_.size() == most_forks || std::ranges::find(visited_, pc) != visited_.end()) {
            return false;
        }
        visited_.push_back(pc);
        return true;
    }

    StackMemory stack_;
    std::vector<Write> writes_;
    std::vector<Machine> branches_;
    std::vector<uint64_t> visited_;
};

}  // namespace perf_java::unwind
