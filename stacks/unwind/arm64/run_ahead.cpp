#include "stacks/unwind/arm64/run_ahead.h"

namespace perf_java::arm64 {

/// `ldr wzr, [xN]`, which has a debug record for its own address (MacroAssembler::read_polling_page).
static bool is_safepoint_poll(uint32_t word) {
    return (word & 0xfffffc1f) == 0xb940001f;
}

bool RunAhead::step(const hotspot::CodeBlob& blob, Machine& machine) {
    auto& registers = machine.registers;
    const uint32_t word = word_at(blob, machine.pc);
    const bool has_sp = registers[sp] != 0;
    if (is_safepoint_poll(word) && has_sp && !call(blob, machine)) {
        return false;
    }
    const Instruction instruction = decode(word, machine.pc);
    machine.last_pc = machine.pc;
    machine.pc += 4;
    switch (instruction.operation) {
        case Operation::stop:
            return false;
        case Operation::ret:
            machine.pc = registers[instruction.reg];
            if (has_sp && machine.pc != 0) {
                exits_.at_return = machine;
            }
            return false;
        case Operation::call:
        case Operation::indirect_call:
            std::fill_n(registers.begin(), x19, 0);
            registers[lr] = 0;
            return !has_sp || call(blob, machine);
        case Operation::branch:
            // The one place where paths differ in depth: JDK 8 skips this unless a method handle has thrown.
            if (uint64_t(instruction.value) == machine.pc + 4 &&
                instruction_at(blob, machine.pc) == Instruction{Operation::assign, sp, fp}) {
                return jump(blob, machine, instruction.value);
            }
            return branch(machine, instruction.value);
        case Operation::jump:
            return (has_sp || blob.contains(instruction.value)) && jump(blob, machine, instruction.value);
        case Operation::indirect_jump:
            return has_sp && jump_indirectly(machine, registers[instruction.reg]);
        default:
            move_data(instruction, machine);
            return true;
    }
}

void RunAhead::move_data(const Instruction& instruction, Machine& machine) {
    auto& registers = machine.registers;
    const uint64_t base = registers[instruction.base];
    const bool has_base = base != 0 || instruction.base == no_register;
    const uint64_t address = has_base ? base + instruction.value : 0;
    uint64_t& result = registers[instruction.reg];
    switch (instruction.operation) {
        case Operation::overwrite:
            result = registers[instruction.second] = 0;
            break;
        case Operation::assign:
            result = address;
            break;
        case Operation::add_scaled: {
            const uint64_t second = registers[instruction.second];
            result = has_base && second != 0 ? base + second * instruction.value : 0;
            break;
        }
        case Operation::mask:
            result = base & instruction.value;
            break;
        case Operation::insert:
            result = (result & ~(uint64_t{0xffff} << instruction.second)) | uint64_t(instruction.value)
                                                                                << instruction.second;
            break;
        case Operation::load:
            result = word(machine, address);
            if (instruction.second != no_register) {
                registers[instruction.second] = word(machine, address + 8);
            }
            break;
        case Operation::store:
            // Other registers may hold anything here, so a store through them could hit the stack by mistake.
            if (instruction.base == sp && has_base) {
                write(machine, address, result);
                if (instruction.second != no_register) {
                    write(machine, address + 8, registers[instruction.second]);
                }
            }
            break;
        default:
            break;
    }
    if (instruction.write_back != 0 && has_base) {
        registers[instruction.base] = base + instruction.write_back;
    }
    registers[no_register] = 0;
}

}  // namespace perf_java::arm64
