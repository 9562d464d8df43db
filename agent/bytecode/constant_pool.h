#pragma once

#include <unordered_map>
#include <vector>

#include "agent/bytecode/class_bytes.h"

namespace perf_java::bytecode {

struct MemberName {
    /// "java/lang/String". Empty for an `invokedynamic`.
    std::string_view class_name;
    std::string_view name;
    std::string_view descriptor;
};

/// A class's constants, to which more can be added. Those that it has keep their numbers. A number that is
/// out of range or of another kind gives an empty text.
class ConstantPool {
public:
    /// Reads `count` - 1 constants, and keeps views of them. False if they are cut, or one is of an unknown
    /// kind.
    bool read(Reader& reader, uint32_t count);

    std::string_view text(uint32_t number) const;
    std::string_view class_name(uint32_t number) const;
    MemberName member(uint32_t number) const;
    /// Of the constants that were read.
    uint32_t size() const { return constants_.size(); }

    uint16_t add_text(std::string_view text);
    uint16_t add_class(std::string_view name);
    uint16_t add_method(const MemberName& method);
    /// The numbers that `add_` has given are then of no use.
    bool has_overflowed() const { return next_number_ > UINT16_MAX; }

    void write(Writer& writer) const;

private:
    /// The constant's bytes after its tag, if it has that tag.
    Reader fields(uint32_t number, uint8_t tag) const;
    uint16_t add(const Writer& constant);

    std::string_view original_;
    /// Each begins with its tag.
    std::vector<std::string_view> constants_{1};
    Writer added_;
    std::unordered_map<std::string, uint16_t> added_numbers_;
    uint32_t next_number_ = 1;
};

}  // namespace perf_java::bytecode
