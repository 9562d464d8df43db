#pragma once

#include <algorithm>
#include <array>
#include <cstring>

#include "heap/dump/dump_file.h"

/// The records inside a heap dump's segments, as services/heapDumper.cpp in OpenJDK describes them. They are
/// big-endian, and have no length of their own.
namespace perf_java::heap {

/// An object's address in HotSpot's dumps, and a serial number in the old agent's. 0 is null.
using Id = uint64_t;

enum class ValueType : uint8_t {
    object = 2,
    boolean = 4,
    character,
    float32,
    float64,
    byte,
    int16,
    int32,
    int64
};
constexpr size_t value_type_count = 12;

/// In a dump. 0 for a number that is no type.
inline uint32_t value_size(ValueType type, uint32_t id_size) {
    static constexpr std::array<uint8_t, value_type_count> sizes{0, 0, 0, 0, 1, 2, 4, 8, 1, 2, 4, 8};
    const auto index = static_cast<uint8_t>(type);
    return type == ValueType::object ? id_size : index < sizes.size() ? sizes[index] : 0;
}

inline uint32_t read_u32(const uint8_t* bytes) {
    uint32_t value = 0;
    std::memcpy(&value, bytes, sizeof value);
    return be32toh(value);
}

/// Of 1, 2, 4 or 8 bytes.
inline uint64_t read_unsigned(const uint8_t* bytes, uint32_t size) {
    if (size == 8) {
        uint64_t value = 0;
        std::memcpy(&value, bytes, sizeof value);
        return be64toh(value);
    }
    return size == 4 ? read_u32(bytes) : size == 2 ? bytes[0] << 8 | bytes[1] : bytes[0];
}

enum class RootKind : uint8_t {
    jni_global = 1,
    jni_local,
    frame,
    native_stack,
    boot_class,
    thread_block,
    monitor,
    thread,
    unknown = 0xff,
};

struct RootRecord {
    static constexpr uint32_t none = UINT32_MAX;

    Id id = 0;
    RootKind kind = RootKind::unknown;
    /// The serial number of the thread that it is, or belongs to.
    uint32_t thread = none;
    /// The depth of a local's frame, or the serial number of a thread's stack trace.
    uint32_t place = none;
};

struct FieldRecord {
    Id name = 0;
    ValueType type = ValueType::object;
    /// Only of a static field.
    uint64_t value = 0;
};

struct ClassRecord {
    Id id = 0;
    Id super = 0;
    Id loader = 0;
    Id signers = 0;
    Id domain = 0;
    /// The constant pool's objects are among these, without a name.
    std::vector<FieldRecord> statics;
    std::vector<FieldRecord> fields;
};

struct InstanceRecord {
    Id id = 0;
    Id class_id = 0;
    /// The fields of its own class, then those of each superclass.
    std::span<const uint8_t> values;
};

/// An array, whose elements are read only on demand, and at most once.
class ArrayRecord {
public:
    ArrayRecord(DumpCursor& cursor, Id id, Id class_id, ValueType type, uint32_t length,
                uint32_t element_size)
        : id{id},
          class_id{class_id},
          type{type},
          length{length},
          cursor_{cursor},
          rest_{uint64_t{length} * element_size} {}

    /// The next whole elements, or none after the last. Arrays of equal size come in equal parts.
    std::span<const uint8_t> next_part() {
        const size_t size = std::min<uint64_t>(rest_, 1 << 16);
        rest_ -= size;
        return {cursor_.take(size), size};
    }
    void skip() { cursor_.skip(std::exchange(rest_, 0)); }

    const Id id;
    /// 0 unless its type is `object`.
    const Id class_id;
    const ValueType type;
    const uint32_t length;

private:
    DumpCursor& cursor_;
    uint64_t rest_;
};

/// The rare records. The cursor is after the tag, which lay at `offset`.
RootRecord read_root(DumpCursor& cursor, uint8_t tag, uint32_t id_size, uint64_t offset);
ClassRecord read_class(DumpCursor& cursor, uint32_t id_size, uint64_t offset);

/// Gives the record at the cursor to `visitor.instance` or `visitor.array` or, if it has them, to
/// `visitor.root` or `visitor.class_record`. `visitor.global_reference`, if there is one, gets the object and
/// the address of a JNI global reference, in place of `root`. `end` is that of its segment. Throws Error or
/// EndOfDump.
template <typename Visitor>
inline void read_record(DumpCursor& cursor, uint32_t id_size, uint64_t end, Visitor& visitor) {
    constexpr uint8_t class_tag = 0x20, instance_tag = 0x21, object_array_tag = 0x22,
                      primitive_array_tag = 0x23;
    // 65,535 fields in each of 32 classes.
    constexpr uint32_t largest_instance = 1 << 24;
    const uint64_t offset = cursor.offset();
    const auto check_room = [&](uint64_t size) {
        if (cursor.offset() + size > end) [[unlikely]] {
            throw cursor.file().damage(offset, "a record reaches past the end of its segment");
        }
    };
    const uint8_t tag = *cursor.take(1);
    if (tag == instance_tag) {
        const uint8_t* head = cursor.take(2 * id_size + 8);
        InstanceRecord instance{read_unsigned(head, id_size), read_unsigned(head + id_size + 4, id_size)};
        const uint32_t size = read_u32(head + 2 * id_size + 4);
        check_room(size);
        if (size > largest_instance) [[unlikely]] {
            throw cursor.file().damage(offset, "an object has more fields than Java allows");
        }
        instance.values = {cursor.take(size), size};
        visitor.instance(instance);
    } else if (tag == object_array_tag || tag == primitive_array_tag) {
        const bool has_objects = tag == object_array_tag;
        const uint8_t* head = cursor.take(id_size + 8 + (has_objects ? id_size : 1));
        const ValueType type = has_objects ? ValueType::object : ValueType{head[id_size + 8]};
        const uint32_t length = read_u32(head + id_size + 4);
        const uint32_t element_size = value_size(type, id_size);
        if (element_size == 0 || has_objects != (type == ValueType::object) || length > INT32_MAX)
            [[unlikely]] {
            throw cursor.file().damage(offset, "an array has a type or a length that Java lacks");
        }
        check_room(uint64_t{length} * element_size);
        ArrayRecord array{cursor,
                          read_unsigned(head, id_size),
                          has_objects ? read_unsigned(head + id_size + 8, id_size) : 0,
                          type,
                          length,
                          element_size};
        visitor.array(array);
        array.skip();
    } else if (tag == class_tag) {
        ClassRecord record = read_class(cursor, id_size, offset);
        check_room(0);
        if constexpr (requires { visitor.class_record(std::move(record)); }) {
            visitor.class_record(std::move(record));
        }
    } else {
        if constexpr (requires { visitor.global_reference(Id{}, Id{}); }) {
            if (RootKind{tag} == RootKind::jni_global) {
                check_room(uint64_t{2} * id_size);
                const uint8_t* ids = cursor.take(size_t{2} * id_size);
                visitor.global_reference(read_unsigned(ids, id_size), read_unsigned(ids + id_size, id_size));
                return;
            }
        }
        const RootRecord root = read_root(cursor, tag, id_size, offset);
        check_room(0);
        if constexpr (requires { visitor.root(root); }) {
            visitor.root(root);
        }
    }
}

}  // namespace perf_java::heap
