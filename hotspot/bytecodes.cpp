#include "hotspot/bytecodes.h"

#include "hotspot/memory.h"

namespace perf_java::hotspot {

namespace {

/// By opcode, with 0 where it varies. From 203 on they are HotSpot's own (Bytecodes::Code in
/// interpreter/bytecodes.hpp). One of those that stands for several counts as the first alone.
constexpr std::string_view bytecode_lengths =
    "11111111111111112323322222111111111111111111111111111122222111111111111111111111"
    "11111111111111111111111111111111111111111111111111113111111111111111111113333333"
    "333333333200111111333333355323113311043355033333333333333333111122230023133312";

enum Opcode : uint8_t {
    iinc = 132,
    first_branch = 153,
    short_goto = 167,
    tableswitch = 170,
    lookupswitch = 171,
    invokevirtual = 182,
    invokeinterface = 185,
    wide = 196,
    ifnull = 198,
    ifnonnull = 199,
    long_goto = 200,
    fast_invokevfinal = 227,
    fast_linearswitch = 228,
    fast_binaryswitch = 229,
    invokehandle = 233,
};

int32_t big_endian_at(std::string_view code, size_t at) {
    return int32_t(__builtin_bswap32(load<uint32_t>(code, at)));
}

/// 0 or less if it is not known.
int64_t length_at(std::string_view code, size_t at) {
    const auto opcode = load<uint8_t>(code, at);
    const size_t table = (at + 4) / 4 * 4;
    const auto header = int64_t(table - at);
    switch (opcode) {
        case tableswitch:
            return header + 12 +
                   4 * (int64_t{big_endian_at(code, table + 8)} - big_endian_at(code, table + 4) + 1);
        case lookupswitch:
        case fast_linearswitch:
        case fast_binaryswitch:
            return header + 8 + 8 * int64_t{big_endian_at(code, table + 4)};
        case wide:
            return load<uint8_t>(code, at + 1) == iinc ? 6 : 4;
        default:
            return opcode < bytecode_lengths.size() ? bytecode_lengths[opcode] - '0' : 0;
    }
}

}  // namespace

std::optional<BytecodeOutline> outline_of(std::string_view code) {
    BytecodeOutline outline;
    for (uint32_t at = 0; at < code.size();) {
        const auto opcode = load<uint8_t>(code, at);
        const int64_t length = length_at(code, at);
        if (length <= 0 || length > std::ssize(code) - at) {
            return std::nullopt;
        }
        const bool is_short_branch =
            (opcode >= first_branch && opcode <= short_goto) || opcode == ifnull || opcode == ifnonnull;
        const int32_t distance = is_short_branch ? int16_t(__builtin_bswap16(load<uint16_t>(code, at + 1)))
                                 : opcode == long_goto ? big_endian_at(code, at + 1)
                                                       : 1;
        if (distance <= 0) {
            outline.loops.push_back({at + distance, at});
        }
        if ((opcode >= invokevirtual && opcode <= invokeinterface) || opcode == fast_invokevfinal ||
            opcode == invokehandle) {
            // The rewritten operand has the processor's own byte order.
            outline.calls.push_back({at, load<uint16_t>(code, at + 1)});
        }
        at += length;
    }
    return outline;
}

}  // namespace perf_java::hotspot
