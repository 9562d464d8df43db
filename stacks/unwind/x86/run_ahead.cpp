#include "stacks/unwind/x86/run_ahead.h"

namespace perf_java::x86 {

bool RunAhead::step(const hotspot::CodeBlob& blob, Machine& machine) {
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
            return call(blob, machine);
        case Operation::branch:
            return branch(machine, target);
        case Operation::jump:
            return jump(blob, machine, target);
        case Operation::indirect_jump:
            return jump_indirectly(machine, machine.registers[instruction.reg]);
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
