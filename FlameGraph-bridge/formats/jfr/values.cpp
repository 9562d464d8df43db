#include "formats/jfr/values.h"

#include <algorithm>

#include "formats/jfr/layout.h"
#include "formats/jfr/varint_runs.h"

namespace perf_java::jfr {
namespace {

/// The longest name that a class file can hold.
constexpr size_t longest_string = 65'535;

void append_code_unit(std::string& text, uint16_t unit) {
    if (unit >= 0x800) {
        text += static_cast<char>(0xe0 | unit >> 12);
        text += static_cast<char>(0x80 | (unit >> 6 & 0x3f));
    } else if (unit >= 0x80) {
        text += static_cast<char>(0xc0 | unit >> 6);
    }
    text += static_cast<char>(unit < 0x80 ? unit : 0x80 | (unit & 0x3f));
}

/// Only passes over the string if `stored` is null.
void take_string(Cursor& cursor, Storage storage, StoredString* stored) {
    const auto take_utf8 = [&](uint64_t size) {
        const std::string_view bytes = cursor.bytes(size);
        if (stored != nullptr) {
            stored->text = bytes.substr(0, longest_string);
        }
    };
    const auto take_units = [&](uint64_t count, auto next_unit) {
        for (size_t index = 0, end = cursor.count(count); index < end; ++index) {
            const auto unit = static_cast<uint16_t>(next_unit());
            if (stored != nullptr && index == longest_string) {
                return cursor.fail();
            }
            if (stored != nullptr) {
                append_code_unit(stored->text, unit);
            }
        }
    };
    if (storage == Storage::old_utf8) {
        return take_utf8(cursor.fixed(2));
    }
    if (storage == Storage::old_utf16) {
        return take_units(cursor.fixed(4), [&] { return cursor.fixed(2); });
    }
    switch (StringEncoding{cursor.byte()}) {
        case StringEncoding::null:
        case StringEncoding::empty:
            return;
        case StringEncoding::constant:
            if (const uint64_t key = cursor.varint(); stored != nullptr) {
                stored->key = key;
            }
            return;
        case StringEncoding::utf8:
            return take_utf8(cursor.varint());
        case StringEncoding::chars:
            return take_units(cursor.varint(), [&] { return cursor.varint(); });
        case StringEncoding::latin1:
            return take_units(cursor.varint(), [&] { return cursor.byte(); });
    }
    cursor.fail();
}

}  // namespace

StoredString read_string(Cursor& cursor, Storage storage) {
    StoredString stored;
    take_string(cursor, storage, &stored);
    return stored;
}

uint64_t ValueReader::number(Cursor& cursor, Storage storage, const Type* type, int depth) const {
    switch (storage) {
        case Storage::varint:
            return cursor.varint();
        case Storage::varint32:
            return static_cast<int32_t>(cursor.varint());
        case Storage::varint16:
            return static_cast<int16_t>(cursor.varint());
        case Storage::fixed1:
            return cursor.byte();
        case Storage::fixed2:
            return cursor.fixed(2);
        case Storage::fixed4:
            return cursor.fixed(4);
        case Storage::signed_fixed4:
            return static_cast<int32_t>(cursor.fixed(4));
        case Storage::fixed8:
            return cursor.fixed(8);
        case Storage::string:
        case Storage::old_utf8:
        case Storage::old_utf16:
            take_string(cursor, storage, nullptr);
            return 0;
        case Storage::record:
            // So every value takes a byte at least, and a type that holds itself comes to an end.
            if (type == nullptr || type->fields.empty() || depth > 8) {
                break;
            }
            if (type->varints > 0) {
                skip_varints(cursor, type->varints);
                return 0;
            }
            for (const Field& field : type->fields) {
                field.is_array ? skip_array(cursor, field, depth + 1)
                               : void(number(cursor, field.storage, field.type, depth + 1));
                if (!cursor.is_good()) {
                    break;
                }
            }
            return 0;
        case Storage::unknown:
            break;
    }
    cursor.fail();
    return 0;
}

void ValueReader::skip_array(Cursor& cursor, const Field& field, int depth) const {
    size_t count = cursor.count(integer(cursor));
    if (field.storage == Storage::record && field.type->varints > 0) {
        return skip_varints(cursor, count * field.type->varints);
    }
    for (; count > 0 && cursor.is_good(); --count) {
        number(cursor, field.storage, field.type, depth);
    }
}

void ValueReader::fields(Cursor& cursor, const Type& type, Values& values) const {
    const size_t count = std::min(type.fields.size(), most_fields);
    for (size_t index = 0; index < count; ++index) {
        const Field& field = type.fields[index];
        if (field.storage == Storage::varint && !field.is_array) {
            values[index] = {cursor.varint()};
            continue;
        }
        const char* start = cursor.position();
        values[index].number = 0;
        field.is_array ? skip_array(cursor, field, 0)
                       : void(values[index].number = number(cursor, field.storage, field.type));
        values[index].bytes = cursor.since(start);
    }
}

}  // namespace perf_java::jfr
