#pragma once

#include <deque>
#include <map>
#include <string>
#include <vector>

#include "formats/jfr/cursor.h"

/// Each chunk describes its own types. They differ from one JDK to the next, so a field is found by its name
/// or its type, and never by its place.
namespace perf_java::jfr {

/// How one value is stored.
enum class Storage : uint8_t {
    /// Of a type that has no fields and is no primitive. Nothing after it in a record can be read.
    unknown,
    varint,
    /// A negative `int` or `short` is stored without the ones above its width.
    varint32,
    varint16,
    fixed1,
    fixed2,
    fixed4,
    signed_fixed4,
    fixed8,
    string,
    /// The strings of version 0.9.
    old_utf8,
    old_utf16,
    /// The fields of its type, in their order.
    record,
};

/// Each annotation's `value`, by the name of its type.
using Annotations = std::map<std::string, std::string, std::less<>>;

struct Type;

struct Field {
    std::string name;
    /// Null for a primitive of version 0.9.
    const Type* type = nullptr;
    Storage storage = Storage::unknown;
    bool is_array = false;
    /// It is the key of a constant of its type.
    bool is_constant = false;
    Annotations annotations;
};

/// The fields after these are passed over. It is also the index of a field that a type lacks.
constexpr size_t most_fields = 63;

struct Type {
    uint64_t id = 0;
    std::string name;
    Storage storage = Storage::record;
    /// How the keys of its constants are stored.
    Storage key = Storage::varint;
    std::vector<Field> fields;
    Annotations annotations;
    /// How many fields it has, if each is one varint. Otherwise 0.
    size_t varints = 0;

    size_t field_named(std::string_view wanted) const;
    /// The first that refers to a constant of the type with this name.
    size_t field_of_type(std::string_view wanted) const;
};

/// From ticks to nanoseconds since 1970. Both saturate far short of an overflow.
struct ChunkClock {
    int64_t start_nanoseconds = 0;
    int64_t duration_nanoseconds = 0;
    int64_t start_ticks = 0;
    double ticks_per_nanosecond = 1;

    int64_t length(uint64_t ticks) const;
    int64_t time(uint64_t ticks) const { return start_nanoseconds + length(ticks - start_ticks); }
    /// Whether it tells the time of `later` too, as the clocks of one JVM do until its date is set or drifts.
    bool goes_on_as(const ChunkClock& later) const;
    /// Throws Damage unless a real recording could have these.
    void check() const;
};

struct Metadata {
    Metadata() = default;
    Metadata(Metadata&&) = default;
    Metadata& operator=(Metadata&&) = default;

    /// Version 0.9 has no varints, and numbers its events apart from its constants.
    bool is_old = false;
    std::deque<Type> types;
    std::map<uint64_t, const Type*> events;
    std::map<uint64_t, const Type*> constants;

    /// No other writer has events of the JVM's insides.
    bool is_by_jvm() const;
};

/// `record` begins with the table of strings. Both throw Damage.
Metadata parse_metadata(std::string_view record);
/// For version 0.9, of Oracle's JDK 7 and 8. Types and fields get the names that they have now.
Metadata parse_old_metadata(std::string_view record, ChunkClock& clock);

}  // namespace perf_java::jfr
