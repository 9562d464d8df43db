#pragma once

#include <array>
#include <optional>

#include "formats/jfr/metadata.h"

/// Reads and passes over values, as the metadata says that they are stored. A fault fails the cursor.
namespace perf_java::jfr {

struct Value {
    /// A number, or the key of a constant.
    uint64_t number = 0;
    /// Only of a string, an array or a record.
    std::string_view bytes;
};

/// By the index of each field. The last is always empty.
using Values = std::array<Value, most_fields + 1>;

struct StoredString {
    /// In UTF-8, where each half of a surrogate pair may stand alone. It is cut after 65,535 characters,
    /// which may fail the cursor.
    std::string text;
    /// Set if the text is a constant.
    std::optional<uint64_t> key;
};
StoredString read_string(Cursor& cursor, Storage storage);

class ValueReader {
public:
    explicit ValueReader(const Metadata& metadata) : is_old_{metadata.is_old} {}

    /// The length of an array or a list, or a type's id.
    uint64_t integer(Cursor& cursor) const { return is_old_ ? cursor.fixed(4) : cursor.varint(); }
    /// Zero for what is no number, which it passes over.
    uint64_t number(Cursor& cursor, Storage storage, const Type* type = nullptr, int depth = 0) const;
    void fields(Cursor& cursor, const Type& type, Values& values) const;

private:
    void skip_array(Cursor& cursor, const Field& field, int depth) const;

    bool is_old_;
};

}  // namespace perf_java::jfr
