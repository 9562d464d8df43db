#include "stacks/unwind/x86/instruction.h"

#include "hotspot/memory.h"

namespace perf_java::x86 {
namespace {

// What follows each opcode, sixteen to a row:
//   . nothing   m ModRM   b, w one or two bytes   z two or four   v up to eight   a an address
//   B, Z ModRM and then b or z   g ModRM, and an immediate for `test`   x not valid here
constexpr std::string_view one_byte_operands =
    "mmmmbzxxmmmmbzxx"
    "mmmmbzxxmmmmbzxx"
    "mmmmbzxxmmmmbzxx"
    "mmmmbzxxmmmmbzxx"
    "xxxxxxxxxxxxxxxx"
    "................"
    "xxxmxxxxzZbB...."
    "bbbbbbbbbbbbbbbb"
    "BZxBmmmmmmmmmmmm"
    "..........x....."
    "aaaa....bz......"
    "bbbbbbbbvvvvvvvv"
    "BBw.xxBZx.xxxxxx"
    "mmmmxxx.mmmmmmmm"
    "bbbbbbbbzzxb...."
    "xxxxx.gg......mm";
constexpr std::string_view two_byte_operands =
    "mmmmx.....xxxmxx"
    "mmmmmmmmmmmmmmmm"
    "mmmmxxxxmmmmmmmm"
    "......x.xxxxxxxx"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "BBBBmmm.mmxxmmmm"
    "zzzzzzzzzzzzzzzz"
    "mmmmmmmmmmmmmmmm"
    "...mBmxx...mBmmm"
    "mmmmmmmmmmBmmmmm"
    "mmBmBBBm........"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmm"
    "mmmmmmmmmmmmmmmx";

/// An instruction taken apart.
struct Encoding {
    /// 0 for one-byte opcodes, 1 after 0F, 2 after 0F 38, 3 after 0F 3A.
    uint8_t map = 0;
    uint8_t opcode = 0;
    uint8_t rex = 0;
    bool is_vector = false;
    bool is_16_bit = false;
    /// From ModRM. `rm` is a register if `is_direct`, else the base of a plain `[base + displacement]`.
    uint8_t reg = no_register;
    uint8_t rm = no_register;
    bool is_direct = false;
    int64_t displacement = 0;
    int64_t immediate = 0;

    bool is_wide() const { return (rex & 8) != 0; }
    uint8_t register_in_opcode() const { return (opcode & 7) | (rex & 1) << 3; }
};

class Parser {
public:
    explicit Parser(std::string_view code) : code_{code.substr(0, 15)} {}

    /// The length, or 0.
    uint8_t parse(Encoding& parts) {
        const char operands = read_opcode(parts);
        if (operands == 'm' || operands == 'B' || operands == 'Z' || operands == 'g') {
            read_modrm(parts);
        }
        parts.immediate = number(immediate_size(operands, parts));
        return operands != 'x' && position_ <= code_.size() ? position_ : 0;
    }

private:
    uint8_t byte() { return hotspot::load<uint8_t>(code_, position_++); }

    int64_t number(size_t size) {
        const size_t at = position_;
        position_ += size;
        switch (size) {
            case 1:
                return hotspot::load<int8_t>(code_, at);
            case 4:
                return hotspot::load<int32_t>(code_, at);
            case 8:
                return hotspot::load<int64_t>(code_, at);
            default:
                return 0;
        }
    }

    static bool is_prefix(uint8_t byte) {
        return byte == 0x66 || byte == 0x67 || byte == 0xf0 || byte == 0xf2 || byte == 0xf3 || byte == 0x64 ||
               byte == 0x65 || (byte & 0xe7) == 0x26;
    }

    char read_opcode(Encoding& parts) {
        uint8_t next = byte();
        for (; is_prefix(next); next = byte()) {
            parts.is_16_bit |= next == 0x66;
        }
        if ((next & 0xf0) == 0x40) {
            parts.rex = next;
            next = byte();
        }
        if (next == 0xc5 || next == 0xc4 || next == 0x62) {  // VEX of two and three bytes, and EVEX
            const uint8_t first = byte();
            parts.is_vector = true;
            parts.map = next == 0xc5 ? 1 : first & 7;
            position_ += next == 0xc5 ? 0 : next == 0xc4 ? 1 : 2;
            next = byte();
        } else if (next == 0x0f) {
            next = byte();
            parts.map = next == 0x38 ? 2 : next == 0x3a ? 3 : 1;
            next = parts.map == 1 ? next : byte();
        }
        parts.opcode = next;
        switch (parts.map) {
            case 0:
                return parts.is_vector ? 'x' : one_byte_operands[next];
            case 1:
                // Mask registers and AVX-512's conversions use opcodes that are otherwise free.
                return parts.is_vector && (next == 0x7a || next == 0x7b) ? 'm' : two_byte_operands[next];
            case 3:
                return 'B';
            case 4:  // APX
                return 'x';
            default:
                return 'm';
        }
    }

    void read_modrm(Encoding& parts) {
        const uint8_t modrm = byte();
        const int mode = modrm >> 6;
        uint8_t base = modrm & 7;
        bool is_plain = true;
        if (mode != 3 && base == 4) {
            const uint8_t sib = byte();
            base = sib & 7;
            is_plain = (sib >> 3 & 7) == 4 && (parts.rex & 2) == 0;
        }
        const bool has_no_base = mode == 0 && base == 5;
        parts.reg = (modrm >> 3 & 7) | (parts.rex & 4) << 1;
        parts.rm = is_plain && !has_no_base ? base | (parts.rex & 1) << 3 : no_register;
        parts.is_direct = mode == 3;
        parts.displacement = number(mode == 1 ? 1 : mode == 2 || has_no_base ? 4 : 0);
    }

    static size_t immediate_size(char operands, const Encoding& parts) {
        const size_t full = parts.is_16_bit && !parts.is_wide() ? 2 : 4;
        switch (operands) {
            case 'b':
            case 'B':
                return 1;
            case 'w':
                return 2;
            case 'z':
            case 'Z':
                return full;
            case 'v':
                return parts.is_wide() ? 8 : full;
            case 'a':
                return 8;
            case 'g':
                return (parts.reg & 7) > 1 ? 0 : parts.opcode == 0xf6 ? 1 : full;
            default:
                return 0;
        }
    }

    std::string_view code_;
    size_t position_ = 0;
};

/// The 64-bit moves and sums that can carry a stack address.
Instruction arithmetic(const Encoding& parts) {
    using enum Operation;
    const auto lost = [](uint8_t reg) { return Instruction{reg == rsp ? stop : other}; };
    switch (parts.opcode) {
        case 0x89:
            if (parts.is_direct) {
                return {assign, 0, parts.rm, parts.reg};
            }
            return {parts.rm == no_register ? other : store, 0, parts.reg, parts.rm, parts.displacement};
        case 0x8b:
        case 0x8d:
            if (parts.rm == no_register) {
                return lost(parts.reg);
            }
            return {parts.is_direct || parts.opcode == 0x8d ? assign : load, 0, parts.reg, parts.rm,
                    parts.displacement};
        case 0x81:
        case 0x83:
            switch (parts.is_direct ? parts.reg & 7 : 7) {
                case 0:
                    return {assign, 0, parts.rm, parts.rm, parts.immediate};
                case 4:
                    return {mask, 0, parts.rm, parts.rm, parts.immediate};
                case 5:
                    return {assign, 0, parts.rm, parts.rm, -parts.immediate};
                case 7:
                    return {other};
                default:
                    return lost(parts.rm);
            }
        case 0x01:
        case 0x29:
            return lost(parts.is_direct ? parts.rm : uint8_t{no_register});
        case 0x03:
        case 0x2b:
            return lost(parts.reg);
        default:
            if ((parts.opcode & 0xf8) == 0xb8) {
                return {assign, 0, parts.register_in_opcode(), no_register, parts.immediate};
            }
            return {other};
    }
}

Instruction meaning_of(const Encoding& parts) {
    using enum Operation;
    const uint8_t opcode = parts.opcode;
    if (parts.map != 0) {
        const bool is_branch = parts.map == 1 && !parts.is_vector && (opcode & 0xf0) == 0x80;
        return is_branch ? Instruction{.operation = branch, .value = parts.immediate} : Instruction{other};
    }
    if ((opcode & 0xf0) == 0x50) {
        return {opcode < 0x58 ? push : pop, 0, parts.register_in_opcode()};
    }
    if ((opcode & 0xf0) == 0x70 || (opcode & 0xfc) == 0xe0) {
        return {.operation = branch, .value = parts.immediate};
    }
    const uint8_t operand = parts.is_direct ? parts.rm : uint8_t{no_register};
    switch (opcode) {
        case 0x68:
        case 0x6a:
        case 0x9c:
            return {push};
        case 0x8f:
        case 0x9d:
            return {pop};
        case 0xc3:
            return {ret};
        case 0xc9:
            return {leave};
        case 0xe8:
            return {.operation = call, .value = parts.immediate};
        case 0xe9:
        case 0xeb:
            return {.operation = jump, .value = parts.immediate};
        case 0xff:
            switch (parts.reg & 7) {
                case 2:
                    return {indirect_call, 0, operand};
                case 4:
                    return {indirect_jump, 0, operand};
                case 6:
                    return {push, 0, operand};
                default:
                    return {other};
            }
        default:
            return parts.is_wide() ? arithmetic(parts) : Instruction{other};
    }
}

}  // namespace

Instruction decode(std::string_view code) {
    Encoding parts;
    const uint8_t length = Parser{code}.parse(parts);
    Instruction instruction = length == 0 ? Instruction{} : meaning_of(parts);
    instruction.length = length;
    return instruction;
}

bool ends_with_call(std::string_view code) {
    const auto from_end = [&](size_t distance) {
        return hotspot::load<uint8_t>(code, code.size() - distance);
    };
    // To a fixed place, through a register, or through a field, as an upcall stub enters its Method*.
    return from_end(5) == 0xe8 || (from_end(2) == 0xff && (from_end(1) & 0xf8) == 0xd0) ||
           (from_end(3) == 0xff && (from_end(2) & 0xf8) == 0x50);
}

uint64_t call_target(std::string_view code, uint64_t end_address) {
    // mov r10, address; call r10. MacroAssembler::call in HotSpot's macroAssembler_x86.cpp emits it for far
    // code.
    if (code.size() >= 13 && code.ends_with("\x41\xff\xd2") &&
        code.substr(code.size() - 13, 2) == "\x49\xba") {
        return hotspot::load<uint64_t>(code, code.size() - 11);
    }
    if (hotspot::load<uint8_t>(code, code.size() - 5) == 0xe8) {
        return end_address + hotspot::load<int32_t>(code, code.size() - 4);
    }
    return 0;
}

std::vector<hotspot::CodeRange> loops_in(std::string_view code) {
    std::vector<hotspot::CodeRange> loops;
    for (uint32_t at = 0; at < code.size();) {
        const Instruction instruction = decode(code.substr(at));
        const int64_t target = at + instruction.length + instruction.value;
        if ((instruction.operation == Operation::jump || instruction.operation == Operation::branch) &&
            target >= 0 && target < at) {
            loops.push_back({uint32_t(target), at});
        }
        at += std::max<uint32_t>(instruction.length, 1);
    }
    return loops;
}

}  // namespace perf_java::x86
