#include "stacks/unwind/x86/run_ahead.h"

#include <algorithm>

#include "stacks/unwind/code_map.h"

namespace perf_java::x86 {
namespace {

/// These bound the work for one instruction, whatever the code is.
constexpr size_t most_forks = 256;
constexpr size_t most_writes = 512;

}  // namespace

const Exits& RunAhead::run(const hotspot::CodeBlob& blob, const unwind::StackMemory& stack,
                           const Machine& start, int most_steps, uint64_t goal) {
    stack_ = stack;
    exits_.at_return = exits_.at_recorded_call = exits_.after_prologue = exits_.after_indirect_jump =
        exits_.after_tail_jump = exits_.at_goal = std::nullopt;
    exits_.may_have_lost_sp = false;
    writes_.clear();
    visited_.clear();
    branches_.assign(1, start);
    while (!branches_.empty() && most_steps > 0 &&
           (goal != 0 || !(exits_.at_return || exits_.at_recorded_call))) {
        Machine machine = branches_.back();
        branches_.pop_back();
        do {
            if (machine.pc == goal && !exits_.at_goal) {
                exits_.at_goal = machine;
            }
        } while (most_steps-- > 0 && step(blob, machine));
    }
    return exits_;
}

uint64_t RunAhead::word(const Machine& machine, uint64_t address) const {
    for (int32_t index = machine.last_write; index >= 0; index = writes_[index].previous) {
        if (writes_[index].address == address) {
            return writes_[index].value;
        }
    }
    return stack_.word(address);
}

void RunAhead::write(Machine& machine, uint64_t address, uint64_t value) {
    if (writes_.size() < most_writes) {
        writes_.push_back({address, value, machine.last_write});
        machine.last_write = int32_t(writes_.size() - 1);
    }
}

bool RunAhead::is_first_visit(uint64_t pc) {
    if (visited_.size() == most_forks || std::ranges::find(visited_, pc) != visited_.end()) {
        return false;
    }
    visited_.push_back(pc);
    return true;
}

bool RunAhead::step(const hotspot::CodeBlob& blob, Machine& machine) {
    if (!blob.contains(machine.pc)) {
        return false;
    }
    if (blob.frame_complete != 0 && machine.pc == blob.code_begin + blob.frame_complete &&
        !exits_.after_prologue) {
        exits_.after_prologue = machine;
    }
    const Instruction instruction = decode(std::string_view{blob.code}.substr(machine.pc - blob.code_begin));
    machine.pc += instruction.length;
    const uint64_t target = machine.pc + instruction.value;
    switch (instruction.operation) {
        case Operation::other:
            return true;
        case Operation::stop:
            exits_.may_have_lost_sp = true;
            return false;
        case Operation::ret:
            exits_.at_return = machine;
            return false;
        case Operation::call:
        case Operation::indirect_call:
            if (unwind::has_record_at(blob, machine.pc)) {
                exits_.at_recorded_call = machine;
            }
            return !exits_.at_recorded_call;
        case Operation::branch:
            if (!is_first_visit(machine.pc)) {
                return false;
            }
            branches_.emplace_back(machine).pc = target;
            return true;
        case Operation::jump: {
            const bool is_new = is_first_visit(machine.pc);
            machine.pc = target;
            if (!blob.contains(target) && !exits_.after_tail_jump) {
                exits_.after_tail_jump = machine;
            }
            return is_new;
        }
        case Operation::indirect_jump:
            machine.pc = machine.registers[instruction.reg];
            if (!exits_.after_indirect_jump) {
                exits_.after_indirect_jump = machine;
            }
            return false;
        default:
            move_data(instruction, machine);
            return true;
    }
}

void RunAhead::move_data(const Instruction& instruction, Machine& machine) {
    auto& registers = machine.registers;
    const uint64_t address = registers[instruction.base] + instruction.value;
    const auto pop_into = [&](uint8_t reg) {
        const uint64_t value = word(machine, registers[rsp]);
        registers[rsp] += 8;
        registers[reg] = value;
        machine.has_left_frame |= reg == rbp;
    };
    switch (instruction.operation) {
        case Operation::push:
            write(machine, registers[rsp] - 8, registers[instruction.reg]);
            registers[rsp] -= 8;
            break;
        case Operation::pop:
            pop_into(instruction.reg);
            break;
        case Operation::leave:
            registers[rsp] = registers[rbp];
            pop_into(rbp);
            break;
        case Operation::assign:
            registers[instruction.reg] = address;
            break;
        case Operation::mask:
            exits_.may_have_lost_sp |= instruction.reg == rsp;
            registers[instruction.reg] &= instruction.value;
            break;
        case Operation::load:
            registers[instruction.reg] = word(machine, address);
            break;
        default:
            // Other registers may hold anything here, so a store through them could hit the stack by mistake.
            if (instruction.base == rsp) {
                write(machine, address, registers[instruction.reg]);
            }
    }
    registers[no_register] = 0;
}

}  // namespace perf_java::x86
