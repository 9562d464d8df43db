#pragma once

#include <span>

#include "agent/bytecode/class_file.h"

namespace perf_java::bytecode {

/// Those that the rewriter tells apart, or writes.
enum class Opcode : uint8_t {
    iconst_0 = 3,
    lconst_0 = 9,
    sipush = 17,
    ldc = 18,
    iload = 21,
    aload = 25,
    iload_0 = 26,
    aload_0 = 42,
    aload_3 = 45,
    istore = 54,
    astore = 58,
    istore_0 = 59,
    astore_3 = 78,
    dup = 89,
    dup2_x2 = 94,
    swap = 95,
    iinc = 132,
    ifeq = 153,
    go_to = 167,
    jsr = 168,
    ret = 169,
    tableswitch = 170,
    lookupswitch = 171,
    ireturn = 172,
    void_return = 177,
    getstatic = 178,
    putstatic = 179,
    getfield = 180,
    putfield = 181,
    invokevirtual = 182,
    invokespecial = 183,
    invokestatic = 184,
    invokedynamic = 186,
    athrow = 191,
    instanceof = 193,
    wide = 196,
    multianewarray = 197,
    ifnull = 198,
    ifnonnull = 199,
    goto_w = 200,
    jsr_w = 201,
};

inline Writer& emit(Writer& writer, Opcode opcode, int added = 0) {
    return writer.u1(static_cast<int>(opcode) + added);
}

struct Instruction {
    uint32_t offset = 0;
    /// For a `wide` one, what follows that prefix.
    Opcode opcode{};
    std::string_view bytes;
    /// The offsets that it may jump to. A switch has its default first.
    std::vector<uint32_t> targets;

    bool is_between(Opcode first, Opcode last) const { return first <= opcode && opcode <= last; }
    bool is_return() const { return is_between(Opcode::ireturn, Opcode::void_return); }
    bool is_switch() const { return is_between(Opcode::tableswitch, Opcode::lookupswitch); }
    bool falls_through() const;
    /// The constant of a call or of a field's use.
    uint16_t constant() const { return Reader{bytes.substr(1)}.u2(); }
    /// The variable of a load or a store.
    uint32_t variable() const;
    /// By how many slots it makes the operand stack grow.
    int stack_change(const ConstantPool& pool) const;

    size_t size_at(uint32_t new_offset) const;
    /// Appends it to `code`, with `new_targets` in place of its own. False if one is too far away.
    bool write(Writer& code, std::span<const uint32_t> new_targets) const;
};

struct Handler {
    uint32_t start = 0;
    uint32_t end = 0;
    uint32_t target = 0;
    /// The constant of the class that it catches, or 0 for all.
    uint16_t caught = 0;
};

/// A method's Code attribute. Each target and each handler's offset is that of an instruction, or `size`.
struct Code {
    uint32_t max_stack = 0;
    uint32_t max_locals = 0;
    uint32_t size = 0;
    std::vector<Instruction> instructions;
    std::vector<Handler> handlers;
    std::vector<Attribute> attributes;

    /// The place in `instructions` of the one at `offset`, or their count for `size`.
    std::optional<size_t> index_at(uint32_t offset) const;
};

std::optional<Code> read_code(std::string_view attribute_body);

}  // namespace perf_java::bytecode
