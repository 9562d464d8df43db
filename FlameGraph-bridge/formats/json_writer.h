#pragma once

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <boost/preprocessor/seq/for_each.hpp>
#include <boost/preprocessor/stringize.hpp>
#include <boost/preprocessor/variadic/to_seq.hpp>
#include <chrono>
#include <cmath>
#include <optional>
#include <vector>

#include "formats/json_text.h"

/// Makes a struct an object with these members, by defining `for_each_member(row, visit)`, which calls
/// `visit(name, value)`. It must stand in the struct's own namespace.
#define JSON_OF(Type, ...)                                                             \
    void for_each_member(const Type& row, const auto& visit) {                         \
        BOOST_PP_SEQ_FOR_EACH(JSON_MEMBER, row, BOOST_PP_VARIADIC_TO_SEQ(__VA_ARGS__)) \
    }
#define JSON_MEMBER(unused, row, member) visit(BOOST_PP_STRINGIZE(member), (row).member);

namespace perf_java {

/// Writes as it goes. A tree of JSON values would take ten times the memory of the text.
///
/// A type of one's own needs `JSON_OF`, or an overload of `add_json`.
struct JsonWriter {
    std::string text;
};

template <std::integral Integer>
void add_json(JsonWriter& json, Integer value) {
    json.text += fmt::format("{}", value);
}

inline void add_json(JsonWriter& json, double value) {
    json.text += std::isfinite(value) ? fmt::format("{}", value) : "null";
}

inline void add_json(JsonWriter& json, std::string_view value) {
    json.text += json_text(value);
}

inline void add_json(JsonWriter& json, std::chrono::nanoseconds time) {
    add_json(json, time.count());
}

template <typename Values>
void add_json_array(JsonWriter& json, const Values& values) {
    json.text += '[';
    for (const auto& value : values) {
        json.text += &value == values.data() ? "" : ",";
        add_json(json, value);
    }
    json.text += ']';
}

template <typename Value>
void add_json(JsonWriter& json, const std::vector<Value>& values) {
    add_json_array(json, values);
}

template <typename Value, size_t size>
void add_json(JsonWriter& json, const std::array<Value, size>& values) {
    add_json_array(json, values);
}

template <typename Value>
void add_json(JsonWriter& json, const std::optional<Value>& value) {
    if (value) {
        add_json(json, *value);
    } else {
        json.text += "null";
    }
}

/// One member of the object that is being written. An overload may write several.
template <typename Value>
void add_json_member(JsonWriter& json, std::string_view name, const Value& value) {
    json.text.append(json.text.ends_with('{') ? "\"" : ",\"").append(name).append("\":");
    add_json(json, value);
}

/// Those of a struct that are in `names`, or all if there are none.
template <typename Row>
void add_json_members(JsonWriter& json, const Row& row, const std::vector<std::string_view>& names = {}) {
    for_each_member(row, [&](std::string_view name, const auto& value) {
        if (names.empty() || std::ranges::count(names, name) > 0) {
            add_json_member(json, name, value);
        }
    });
}

template <typename Row>
void add_json_object(JsonWriter& json, const Row& row, const std::vector<std::string_view>& names = {}) {
    json.text += '{';
    add_json_members(json, row, names);
    json.text += '}';
}

template <typename Row>
    requires(!std::is_arithmetic_v<Row> && !std::is_convertible_v<Row, std::string_view>)
void add_json(JsonWriter& json, const Row& row) {
    add_json_object(json, row);
}

}  // namespace perf_java
