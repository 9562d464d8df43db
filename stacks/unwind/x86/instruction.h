#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "hotspot/bytecodes.h"

/// Just enough of x86-64 to step over any instruction, and to follow the stack and the flow of control.
namespace perf_java::x86 {

enum Register : uint8_t { rax, rcx, rdx, rbx, rsp, rbp, rsi, rdi, r10 = 10, r13 = 13, no_register = 16 };

enum class Operation : uint8_t {
    /// Leaves rsp alone, and goes on to the next instruction.
    other,
    /// Of `reg`, which is `no_register` for a constant, memory or the flags.
    push,
    pop,
    /// reg = base + value. Also `mov`, and `add` and `sub` of a constant. Without a base, reg = value.
    assign,
    /// reg &= value
    mask,
    /// reg = [base + value]
    load,
    /// [base + value] = reg
    store,
    leave,
    ret,
    /// To `value` bytes after the instruction's end.
    jump,
    branch,
    call,
    /// Through `reg`, or through memory if that is `no_register`.
    indirect_jump,
    indirect_call,
    /// A trap, an unknown or cut instruction, or a change of rsp that cannot be followed.
    stop,
};

struct Instruction {
    Operation operation = Operation::stop;
    uint8_t length = 0;
    uint8_t reg = no_register;
    uint8_t base = no_register;
    int64_t value = 0;

    bool operator==(const Instruction&) const = default;
};

/// The instruction that `code` begins with.
Instruction decode(std::string_view code);

/// Whether `code` ends with a call of a kind that HotSpot emits.
bool ends_with_call(std::string_view code);
/// Where that call leads, given the address of the end of `code`. 0 unless the code itself says.
uint64_t call_target(std::string_view code, uint64_t end_address);

/// For `Arch::loops_in`.
std::vector<hotspot::CodeRange> loops_in(std::string_view code);

}  // namespace perf_java::x86
