#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "hotspot/bytecodes.h"
#include "hotspot/code_blob.h"
#include "hotspot/memory.h"

/// Just enough of A64 to follow the stack and the flow of control, by the encodings in chapter C4 of the Arm
/// Architecture Reference Manual.
namespace perf_java::arm64 {

/// xzr is `no_register`.
enum Register : uint8_t {
    x0,
    x3 = 3,
    x8 = 8,
    x12 = 12,
    x13,
    x16 = 16,
    x17,
    x19 = 19,
    x22 = 22,
    x28 = 28,
    fp,
    lr,
    sp,
    no_register
};

enum class Operation : uint8_t {
    /// Changes no general register but by `write_back`, and goes on to the next instruction.
    other,
    /// The same, but `reg` and `second` get values that are not followed.
    overwrite,
    /// reg = base + value. Without a base, reg = value.
    assign,
    /// reg = base + second * value
    add_scaled,
    /// reg = base & value
    mask,
    /// The 16 bits of `reg` from bit `second` on = value
    insert,
    /// Of whole registers: `reg` at base + value and, in a pair, `second` after it.
    load,
    store,
    /// To the address `value`.
    jump,
    branch,
    call,
    /// To the address in `reg`.
    ret,
    indirect_jump,
    indirect_call,
    /// A trap, or no instruction at all.
    stop,
};

struct Instruction {
    Operation operation = Operation::stop;
    uint8_t reg = no_register;
    uint8_t base = no_register;
    int64_t value = 0;
    uint8_t second = no_register;
    /// What a load or a store of any kind adds to its base.
    int32_t write_back = 0;

    bool operator==(const Instruction&) const = default;

    bool is_call() const { return operation == Operation::call || operation == Operation::indirect_call; }
    bool restores_link() const { return operation == Operation::load && reg == fp && second == lr; }
    /// Whether the next instruction is reached from elsewhere only.
    bool ends_block() const {
        return operation == Operation::jump || operation == Operation::ret ||
               operation == Operation::indirect_jump || operation == Operation::stop;
    }
};

Instruction decode(uint32_t word, uint64_t address);

/// 0, which is no instruction, outside the blob.
inline uint32_t word_at(const hotspot::CodeBlob& blob, uint64_t address) {
    return hotspot::load<uint32_t>(blob.code, address - blob.code_begin);
}
inline Instruction instruction_at(const hotspot::CodeBlob& blob, uint64_t address) {
    return decode(word_at(blob, address), address);
}

/// The nearest instruction before `address` that `matches`, in the same run of code. 0 if there is none.
template <typename Predicate>
uint64_t find_before(const hotspot::CodeBlob& blob, uint64_t address, uint64_t most_instructions,
                     Predicate matches) {
    for (uint64_t count = 1; count <= most_instructions; count++) {
        const Instruction instruction = instruction_at(blob, address - 4 * count);
        if (instruction.ends_block()) {
            break;
        }
        if (matches(instruction)) {
            return address - 4 * count;
        }
    }
    return 0;
}

/// For `Arch::loops_in`.
std::vector<hotspot::CodeRange> loops_in(std::string_view code);

}  // namespace perf_java::arm64
