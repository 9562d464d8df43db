#include "formats/jfr/constants.h"

#include "formats/jfr/varint_runs.h"
#include "os/error.h"

namespace perf_java::jfr {

constexpr size_t most_constants = 8'000'000;

void Constants::add(const Chunk& chunk, const Record& record) {
    const std::span bytes{static_cast<char*>(storage_.allocate(record.size + varint_block_size, 1)),
                          record.size};
    chunk.copy(record, bytes);
    std::ranges::fill_n(bytes.data() + bytes.size(), varint_block_size, 0);
    Cursor cursor{{bytes.data(), bytes.size()}};
    allowance_ += 16 * cursor.left();
    // The time and where the last such record is, and now also a duration and a kind. Version 0.9 does not
    // count its pools.
    size_t pools = SIZE_MAX;
    if (metadata_.is_old) {
        cursor.bytes(16);
    } else {
        skip_varints(cursor, 3);
        cursor.byte();
        pools = cursor.count(cursor.varint());
    }
    for (; pools > 0 && cursor.left() > 0; --pools) {
        const auto found = metadata_.constants.find(reader_.integer(cursor));
        if (found == metadata_.constants.end()) {
            throw Damage{"it has constants of a type that it does not describe"};
        }
        const Type& type = *found->second;
        auto& pool = pools_[&type];
        size_t count = cursor.count(reader_.integer(cursor));
        if (count > most_constants - count_) {
            throw Damage{"it has over 8 million constants"};
        }
        count_ += count;
        if (pool.empty()) {
            pool.reserve(count);
        }
        for (; count > 0 && cursor.is_good(); --count) {
            const uint64_t key = reader_.number(cursor, type.key);
            const char* start = cursor.position();
            reader_.number(cursor, type.storage, &type);
            pool.try_emplace(key, cursor.since(start));
        }
    }
    if (!cursor.is_good() || cursor.left() > 0 || (pools > 0 && !metadata_.is_old)) {
        throw Damage{"its constants are damaged"};
    }
}

std::string_view Constants::find(const Type* type, uint64_t key) const {
    const auto pool = pools_.find(type);
    if (pool == pools_.end()) {
        return {};
    }
    const auto constant = pool->second.find(key);
    const std::string_view bytes = constant != pool->second.end() ? constant->second : std::string_view{};
    if (bytes.size() > allowance_) {
        throw Error{"The constants of a JFR chunk unfold to many times its size",
                    "It is damaged. Copy it again."};
    }
    allowance_ -= bytes.size();
    return bytes;
}

bool Constants::read(const Type* type, uint64_t key, Values& values) const {
    Cursor cursor{find(type, key)};
    if (cursor.left() == 0) {
        return false;
    }
    reader_.fields(cursor, *type, values);
    return true;
}

std::string Constants::text(const Type& type, const Values& values, size_t field) const {
    return field == most_fields ? "" : text_of_field(type.fields[field], values[field], 0);
}

std::string Constants::text_of_constant(const Type* type, uint64_t key, int depth) const {
    const std::string_view bytes = find(type, key);
    if (bytes.empty() || depth > 3) {
        return {};
    }
    if (type->fields.empty()) {
        return text_of_string(bytes, type, type->storage, depth);
    }
    const Field& first = type->fields.front();
    Cursor cursor{bytes};
    return text_of_field(first, {first.is_constant ? reader_.number(cursor, first.storage) : 0, bytes},
                         depth);
}

std::string Constants::text_of_field(const Field& field, const Value& value, int depth) const {
    return field.is_array      ? ""
           : field.is_constant ? text_of_constant(field.type, value.number, depth + 1)
                               : text_of_string(value.bytes, field.type, field.storage, depth);
}

std::string Constants::text_of_string(std::string_view bytes, const Type* type, Storage storage,
                                      int depth) const {
    if (storage != Storage::string && storage != Storage::old_utf8 && storage != Storage::old_utf16) {
        return {};
    }
    Cursor cursor{bytes};
    StoredString stored = read_string(cursor, storage);
    return stored.key ? text_of_constant(type, *stored.key, depth + 1) : std::move(stored.text);
}

}  // namespace perf_java::jfr
