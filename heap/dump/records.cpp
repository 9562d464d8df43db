#include "heap/dump/records.h"

#include <fmt/core.h>

namespace perf_java::heap {

RootRecord read_root(DumpCursor& cursor, uint8_t tag, uint32_t id_size, uint64_t offset) {
    RootRecord root{.kind = RootKind{tag}};
    if (root.kind != RootKind::unknown &&
        (root.kind < RootKind::jni_global || root.kind > RootKind::thread)) {
        throw cursor.file().damage(offset, fmt::format("no record in a heap has the tag {:#04x}", tag));
    }
    root.id = read_unsigned(cursor.take(id_size), id_size);
    switch (root.kind) {
        case RootKind::jni_global:
            cursor.skip(id_size);
            break;
        case RootKind::jni_local:
        case RootKind::frame:
        case RootKind::thread:
            root.thread = read_u32(cursor.take(4));
            root.place = read_u32(cursor.take(4));
            break;
        case RootKind::native_stack:
        case RootKind::thread_block:
            root.thread = read_u32(cursor.take(4));
            break;
        default:
            break;
    }
    return root;
}

ClassRecord read_class(DumpCursor& cursor, uint32_t id_size, uint64_t offset) {
    const auto number = [&](uint32_t size) { return read_unsigned(cursor.take(size), size); };
    const auto type = [&] {
        const ValueType type{*cursor.take(1)};
        return value_size(type, id_size) > 0
                   ? type
                   : throw cursor.file().damage(offset, "a field has a type that Java lacks");
    };
    ClassRecord record{.id = number(id_size)};
    cursor.skip(4);
    for (Id* id : {&record.super, &record.loader, &record.signers, &record.domain}) {
        *id = number(id_size);
    }
    // Two spare ids, and a size that is that of the values in the dump.
    cursor.skip(2 * id_size + 4);
    for (uint64_t left = number(2); left > 0; --left) {
        cursor.skip(2);
        FieldRecord constant{.type = type()};
        constant.value = number(value_size(constant.type, id_size));
        if (constant.type == ValueType::object) {
            record.statics.push_back(constant);
        }
    }
    for (uint64_t left = number(2); left > 0; --left) {
        FieldRecord& field = record.statics.emplace_back(FieldRecord{number(id_size), type()});
        field.value = number(value_size(field.type, id_size));
    }
    for (uint64_t left = number(2); left > 0; --left) {
        record.fields.push_back({number(id_size), type()});
    }
    return record;
}

}  // namespace perf_java::heap
