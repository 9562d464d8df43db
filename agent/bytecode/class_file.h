#pragma once

#include <optional>

#include "agent/bytecode/constant_pool.h"

namespace perf_java::bytecode {

enum AccessFlag : uint16_t {
    public_flag = 0x1,
    private_flag = 0x2,
    static_flag = 0x8,
    final_flag = 0x10,
    synchronized_flag = 0x20,
    bridge_flag = 0x40,
    native_flag = 0x100,
    abstract_flag = 0x400,
    synthetic_flag = 0x1000,
};

struct Attribute {
    uint16_t name = 0;
    std::string_view body;
};

struct MethodInfo {
    uint16_t flags = 0;
    std::string_view name;
    std::string_view descriptor;
    std::vector<Attribute> attributes;
    /// Their count, and they.
    std::string_view attribute_bytes;
};

/// Views into the bytes that it was read from.
struct ClassFile {
    uint16_t major_version = 0;
    ConstantPool pool;
    uint16_t this_class = 0;
    std::vector<MethodInfo> methods;
    std::vector<Attribute> attributes;
    /// What lies before the constants, and after them.
    std::string_view head;
    std::string_view tail;

    std::string_view name() const { return pool.class_name(this_class); }
    /// "Cart.java", or empty.
    std::string_view source_file() const;
    /// Null if there is none of that name.
    const Attribute* find(const std::vector<Attribute>& among, std::string_view name) const;
    /// Whether it has an annotation without elements, whose class's name ends so.
    bool is_annotated(const MethodInfo& method, std::string_view ending) const;
};

/// Nothing unless the bytes are one whole class, of any version whose constants we know.
std::optional<ClassFile> read_class(std::string_view bytes);

std::vector<Attribute> read_attributes(Reader& reader);

/// The parameters of "(I[JLex/A;)V" are "I", "[J" and "Lex/A;". Nothing for other text.
std::optional<std::vector<std::string_view>> parameters_of(std::string_view descriptor);

/// How many slots of the operand stack a value takes, by the start of its type.
inline int slots_of(std::string_view type) {
    return type.starts_with('V') ? 0 : type.starts_with('J') || type.starts_with('D') ? 2 : 1;
}

}  // namespace perf_java::bytecode
