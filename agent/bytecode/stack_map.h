#pragma once

#include <span>

#include "agent/bytecode/class_file.h"

/// The StackMapTable, which tells the verifier the types at each target of a jump.
namespace perf_java::bytecode {

struct ValueType {
    enum Tag : uint8_t {
        top,
        integer,
        single,
        twofold,
        long_integer,
        null,
        unconstructed_this,
        object,
        unconstructed
    };

    Tag tag = top;
    /// An object's class as a constant, or the offset of the `new` that made an unconstructed one.
    uint16_t detail = 0;

    bool operator==(const ValueType&) const = default;
    uint32_t slots() const { return tag == twofold || tag == long_integer ? 2 : 1; }
};

/// Whole, and not as a difference from the one before.
struct TypeFrame {
    uint32_t offset = 0;
    std::vector<ValueType> locals;
    std::vector<ValueType> stack;
};

/// Adds the classes of the method's parameters to the pool. Nothing if the table is damaged, has a kind of
/// frame that we do not know, or would take over 4 MiB as whole frames.
std::optional<std::vector<TypeFrame>> read_stack_map(std::string_view attribute_body,
                                                     const MethodInfo& method, ClassFile& file);

/// The frames are in the order of their offsets.
std::string write_stack_map(std::span<const TypeFrame> frames);

}  // namespace perf_java::bytecode
