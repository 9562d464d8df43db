#include "heap/findings/contents.h"

#include <fmt/core.h>

#include "os/text.h"

namespace perf_java::heap {
namespace {

constexpr size_t most_characters = 100;
constexpr size_t most_numbers = 16;

const uint8_t* unsigned_bytes(std::string_view bytes) {
    return reinterpret_cast<const uint8_t*>(bytes.data());
}

/// A String that is not Latin-1 has its bytes in the order of the JVM's processor, and a char[] is dumped
/// big-endian.
enum class Encoding : uint8_t { latin1, little_endian, big_endian };

std::string text_of(std::string_view bytes, Encoding encoding, uint64_t size) {
    const size_t step = encoding == Encoding::latin1 ? 1 : 2;
    std::string modified_utf8;
    for (size_t i = 0; i + step <= std::min(bytes.size(), most_characters * step); i += step) {
        uint32_t unit = read_unsigned(unsigned_bytes(bytes) + i, step);
        unit = encoding == Encoding::little_endian ? __builtin_bswap16(unit) : unit;
        if (unit >= 0x800) {
            modified_utf8 +=
                {static_cast<char>(0xe0 | unit >> 12), static_cast<char>(0x80 | (unit >> 6 & 0x3f))};
        } else if (unit >= 0x80) {
            modified_utf8 += static_cast<char>(0xc0 | unit >> 6);
        }
        modified_utf8 += static_cast<char>(unit >= 0x80 ? 0x80 | (unit & 0x3f) : unit);
    }
    return printable(clean_name(modified_utf8)) + (size > most_characters * step ? "..." : "");
}

std::string numbers_of(std::string_view bytes, ValueType type, uint64_t length) {
    const uint32_t size = value_size(type, 0);
    std::vector<std::string> numbers;
    for (size_t i = 0; i + size <= bytes.size() && numbers.size() < most_numbers; i += size) {
        const uint64_t bits = read_unsigned(unsigned_bytes(bytes) + i, size);
        const uint32_t unused = 64 - 8 * size;
        numbers.push_back(
            type == ValueType::float32 ? fmt::format("{}", std::bit_cast<float>(static_cast<uint32_t>(bits)))
            : type == ValueType::float64 ? fmt::format("{}", std::bit_cast<double>(bits))
                                         : std::to_string(static_cast<int64_t>(bits << unused) >> unused));
    }
    return join(numbers, ", ") + (length > numbers.size() ? ", ..." : "");
}

}  // namespace

std::optional<uint64_t> field_value(const HeapClass& type, std::string_view values, std::string_view field) {
    const Field* found = type.field(field);
    const uint32_t size = found == nullptr ? 0 : value_size(found->type, 0);
    if (size == 0 || found->offset + size > values.size()) {
        return std::nullopt;
    }
    return read_unsigned(unsigned_bytes(values) + found->offset, size);
}

std::vector<std::string> read_contents(const Graph& graph, const std::vector<ObjectIndex>& objects) {
    const ClassIndex string_class = graph.classes().by_name("java.lang.String");
    std::vector<ObjectIndex> arrays;
    std::vector<Id> ids;
    for (const ObjectIndex object : objects) {
        const ObjectIndex array = object != no_object && graph.class_of(object) == string_class
                                      ? graph.follow(object, "value")
                                      : object;
        arrays.push_back(
            array != no_object && graph.kind_of(array).shape == Shape::primitive_array ? array : no_object);
        if (arrays.back() != no_object) {
            ids.insert(ids.end(), {graph.ids().id_of(object), graph.ids().id_of(array)});
        }
    }
    const ById<std::string> values = graph.dump().read_values(std::move(ids), 2 * most_characters);
    std::vector<std::string> texts(objects.size());
    for (size_t i = 0; i < objects.size(); ++i) {
        if (arrays[i] == no_object) {
            continue;
        }
        const std::string& bytes = values.at(graph.ids().id_of(arrays[i]));
        const ValueType element = graph.classes()[graph.class_of(arrays[i])].element;
        const uint64_t length = graph.array_length(arrays[i]);
        if (element == ValueType::character) {
            texts[i] = text_of(bytes, Encoding::big_endian, 2 * length);
        } else if (objects[i] != arrays[i]) {
            const bool is_wide = field_value(graph.classes()[string_class],
                                             values.at(graph.ids().id_of(objects[i])), "coder") == 1;
            texts[i] = text_of(bytes, is_wide ? Encoding::little_endian : Encoding::latin1, length);
        } else {
            const bool is_text = std::ranges::all_of(
                bytes, [](char c) { return (c >= ' ' && c <= '~') || c == '\r' || c == '\n'; });
            texts[i] = element == ValueType::byte && is_text ? text_of(bytes, Encoding::latin1, length)
                                                             : numbers_of(bytes, element, length);
        }
    }
    return texts;
}

}  // namespace perf_java::heap
