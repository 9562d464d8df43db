#include "stacks/unwind/arm64/instruction.h"

#include <array>
#include <bit>

namespace perf_java::arm64 {
namespace {

using enum Operation;

struct Word {
    uint32_t all;

    bool is(uint32_t mask, uint32_t pattern) const { return (all & mask) == pattern; }
    uint32_t bits(int high, int low) const { return all << (31 - high) >> (31 - high + low); }
    int64_t signed_bits(int high, int low) const { return int32_t(all << (31 - high)) >> (31 - high + low); }
    bool bit(int number) const { return bits(number, number) != 0; }
    /// Number 31 is sp in some fields and xzr in others.
    uint8_t register_or_sp(int low) const { return bits(low + 4, low); }
    uint8_t register_or_zero(int low) const {
        return register_or_sp(low) == sp ? uint8_t{no_register} : register_or_sp(low);
    }
    bool is_64_bit() const { return bit(31); }
};

/// The constant of a 64-bit `and` or `orr`: a rotated run of ones, repeated.
int64_t logical_constant(Word word) {
    const uint32_t size = std::bit_floor(word.bits(22, 22) << 6 | (~word.bits(15, 10) & 63) | 2);
    const uint32_t ones = (word.bits(15, 10) & (size - 1)) + 1;
    uint64_t repeated = 0;
    for (uint32_t at = 0; at < 64; at += size) {
        repeated |= ~uint64_t{0} >> (64 - ones) << at;
    }
    return int64_t(std::rotr(repeated, int(word.bits(21, 16))));
}

Instruction wide_move(Word word) {
    const uint8_t reg = word.register_or_zero(0);
    const uint8_t shift = 16 * word.bits(22, 21);
    const uint64_t shifted = uint64_t{word.bits(20, 5)} << shift;
    if (word.bits(30, 29) == 3) {  // movk
        return {insert, reg, no_register, word.bits(20, 5), shift};
    }
    const uint64_t value = word.bit(30) ? shifted : ~shifted;
    return {assign, reg, no_register, int64_t(word.is_64_bit() ? value : uint32_t(value))};
}

Instruction with_constant(Word word, uint64_t address) {
    switch (word.bits(25, 23)) {
        case 0:
        case 1: {  // adr, adrp
            const uint64_t distance = word.signed_bits(23, 5) * 4 + word.bits(30, 29);
            return {
                assign, word.register_or_zero(0), no_register,
                int64_t(word.bit(31) ? (address & ~uint64_t{0xfff}) + distance * 4096 : address + distance)};
        }
        case 2: {  // add, sub
            const uint8_t reg = word.bit(29) ? word.register_or_zero(0) : word.register_or_sp(0);
            const int64_t value = word.bits(21, 10) << (word.bit(22) ? 12 : 0);
            return word.is_64_bit()
                       ? Instruction{assign, reg, word.register_or_sp(5), word.bit(30) ? -value : value}
                       : Instruction{overwrite, reg};
        }
        case 4: {  // and, orr, eor, ands
            const uint32_t kind = word.bits(30, 29);
            const uint8_t reg = kind == 3 ? word.register_or_zero(0) : word.register_or_sp(0);
            const uint8_t base = word.register_or_zero(5);
            const int64_t value =
                word.is_64_bit() ? logical_constant(word) : uint32_t(logical_constant(word));
            if (kind == 0 || kind == 3) {
                return {mask, reg, base, value};
            }
            return base == no_register ? Instruction{assign, reg, base, value} : Instruction{overwrite, reg};
        }
        case 5:
            return wide_move(word);
        default:
            return {overwrite, word.register_or_zero(0)};
    }
}

Instruction with_registers(Word word) {
    if (word.is(0xffe0ffe0, 0xaa0003e0)) {  // mov
        return {assign, word.register_or_zero(0), word.register_or_zero(16)};
    }
    const int64_t sign = word.bit(30) ? -1 : 1;
    if (word.is(0x1fe00000, 0x0b200000)) {  // add and sub with an extended register, which may use sp
        const uint8_t reg = word.bit(29) ? word.register_or_zero(0) : word.register_or_sp(0);
        return word.is_64_bit() ? Instruction{add_scaled, reg, word.register_or_sp(5),
                                              sign * (1 << word.bits(12, 10)), word.register_or_zero(16)}
                                : Instruction{overwrite, reg};
    }
    if (word.is(0x9fe08000, 0x8b000000)) {  // add and sub with a register that is shifted left
        return {add_scaled, word.register_or_zero(0), word.register_or_zero(5),
                sign * (int64_t{1} << word.bits(14, 10)), word.register_or_zero(16)};
    }
    // ccmp has flags where others have a register. A pointer stays as good as it was by pacia and autia.
    const bool keeps_all = word.is(0x1fe00000, 0x1a400000) || word.is(0xffff0000, 0xdac10000);
    return keeps_all ? Instruction{other} : Instruction{overwrite, word.register_or_zero(0)};
}

Instruction through_register(Word word) {
    // The forms that authenticate the address have more bits set, and `retaa` names no register.
    switch (word.bits(23, 21)) {
        case 0:
            return {indirect_jump, word.register_or_zero(5)};
        case 1:
            return {indirect_call, word.register_or_zero(5)};
        case 2:
            return {ret, word.bit(11) ? uint8_t{lr} : word.register_or_zero(5)};
        default:
            return {};
    }
}

Instruction control(Word word, uint64_t address) {
    const auto to = [&](Operation operation, int high, int low) {
        return Instruction{operation, no_register, no_register,
                           int64_t(address + 4 * word.signed_bits(high, low))};
    };
    if (word.is(0x7c000000, 0x14000000)) {
        return to(word.bit(31) ? call : jump, 25, 0);
    }
    if (word.is(0x7c000000, 0x34000000)) {  // cbz, tbz
        return to(branch, word.bit(25) ? 18 : 23, 5);
    }
    if (word.is(0x7e000000, 0x74000000)) {  // Armv9.6's compare and branch
        return to(branch, 13, 5);
    }
    if (word.is(0xff000000, 0x54000000)) {  // HotSpot also uses the condition "always"
        return to(word.bits(3, 1) == 7 ? jump : branch, 23, 5);
    }
    if (word.is(0xffe0001f, 0xd4000001)) {  // svc
        return {overwrite, x0};
    }
    if (word.is(0xffc00000, 0xd5000000)) {  // mrs, and then hints and barriers
        return word.bit(21) ? Instruction{overwrite, word.register_or_zero(0)} : Instruction{other};
    }
    return word.is(0xfe000000, 0xd6000000) ? through_register(word) : Instruction{};
}

/// The modes that pairs and single registers share.
enum Indexing : uint8_t { moves_base_after = 1, moves_base_before = 3 };

/// Only whole general registers are followed to memory and back.
Instruction transfer(Word word, bool loads, bool is_whole, int64_t offset, uint32_t indexing) {
    const bool is_vector = word.bit(26);
    const Operation operation = is_vector  ? other
                                : is_whole ? (loads ? load : store)
                                : loads    ? overwrite
                                           : other;
    return {operation,
            operation == other ? uint8_t{no_register} : word.register_or_zero(0),
            word.register_or_sp(5),
            indexing == moves_base_after ? 0 : offset,
            no_register,
            int32_t(indexing == moves_base_after || indexing == moves_base_before ? offset : 0)};
}

Instruction transfer_of_pair(Word word) {
    const uint32_t size = word.bits(31, 30);
    const int64_t bytes = word.bit(26) ? 4 << size : size == 2 ? 8 : 4;
    Instruction pair =
        transfer(word, word.bit(22), size == 2, word.signed_bits(21, 15) * bytes, word.bits(24, 23));
    pair.second = pair.operation == other ? uint8_t{no_register} : word.register_or_zero(10);
    return pair;
}

Instruction transfer_of_one(Word word) {
    const uint32_t size = word.bits(31, 30);
    const bool loads = word.bits(23, 22) != 0;
    const bool is_atomic = !word.bit(24) && word.bit(21) && word.bits(11, 10) != 2;
    if (!is_atomic && size == 3 && word.bit(23)) {  // prfm
        return {other};
    }
    if (word.bit(24)) {
        const uint32_t scale = word.bit(26) && word.bit(23) ? 4 : size;
        return transfer(word, loads, size == 3, word.bits(21, 10) << scale, 0);
    }
    if (!word.bit(21)) {
        return transfer(word, loads, size == 3, word.signed_bits(20, 12), word.bits(11, 10));
    }
    return !word.bit(26) && (loads || is_atomic) ? Instruction{overwrite, word.register_or_zero(0)}
                                                 : Instruction{other};
}

/// `ld1` and `st1`, with which HotSpot saves vector registers on the stack, and their relatives.
Instruction transfer_of_vectors(Word word) {
    const uint8_t base = word.register_or_sp(5);
    if (!word.bit(23)) {
        return {other};
    }
    if (word.register_or_zero(16) != no_register) {
        return {add_scaled, base, base, 1, word.register_or_zero(16)};
    }
    constexpr std::array<int64_t, 16> counts{4, 0, 4, 0, 3, 0, 3, 1, 2, 0, 2};
    return word.bit(24)
               ? Instruction{overwrite, base}
               : Instruction{assign, base, base, counts.at(word.bits(15, 12)) * (word.bit(30) ? 16 : 8)};
}

Instruction with_memory(Word word) {
    if (word.is(0x38000000, 0x28000000)) {
        return transfer_of_pair(word);
    }
    if (word.is(0x38000000, 0x38000000)) {
        return transfer_of_one(word);
    }
    if (word.is(0xbe000000, 0x0c000000)) {
        return transfer_of_vectors(word);
    }
    if (word.is(0x3f000000, 0x08000000)) {  // Exclusive stores and `cas` leave a result in a second register.
        const bool is_swap = word.bit(23) && word.bit(21);
        return {overwrite, word.bit(22) && !is_swap ? word.register_or_zero(0) : uint8_t{no_register},
                no_register, 0, word.register_or_zero(16)};
    }
    const bool loads = word.bit(24) ? word.bits(23, 22) != 0 : word.bits(31, 30) != 3;
    return loads && !word.bit(26) ? Instruction{overwrite, word.register_or_zero(0)} : Instruction{other};
}

Instruction with_vectors(Word word) {
    const uint32_t kind = word.bits(18, 16);
    const bool converts_to_integer = word.is(0x5f20fc00, 0x1e200000) && kind != 2 && kind != 3 && kind != 7;
    const bool moves_element = word.is(0xbfe0ec00, 0x0e002c00);
    return converts_to_integer || moves_element ? Instruction{overwrite, word.register_or_zero(0)}
                                                : Instruction{other};
}

}  // namespace

Instruction decode(uint32_t word, uint64_t address) {
    const Word parts{word};
    switch (parts.bits(28, 25)) {
        case 0:
        case 1:
        case 3:
            return {};
        case 2:  // Of SVE, only addvl and addpl can move sp.
            return parts.is(0xffa0f800, 0x04205000) ? Instruction{overwrite, parts.register_or_sp(0)}
                                                    : Instruction{other};
        case 8:
        case 9:
            return with_constant(parts, address);
        case 10:
        case 11:
            return control(parts, address);
        case 5:
        case 13:
            return with_registers(parts);
        case 7:
        case 15:
            return with_vectors(parts);
        default:
            return with_memory(parts);
    }
}

std::vector<hotspot::CodeRange> loops_in(std::string_view code) {
    std::vector<hotspot::CodeRange> loops;
    for (uint32_t at = 0; at < code.size(); at += 4) {
        const Instruction instruction = decode(hotspot::load<uint32_t>(code, at), at);
        if ((instruction.operation == jump || instruction.operation == branch) && instruction.value >= 0 &&
            instruction.value < at) {
            loops.push_back({uint32_t(instruction.value), at});
        }
    }
    return loops;
}

}  // namespace perf_java::arm64
