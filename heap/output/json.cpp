#include "heap/output/json.h"

#include <boost/preprocessor/seq/for_each.hpp>
#include <boost/preprocessor/stringize.hpp>
#include <boost/preprocessor/variadic/to_seq.hpp>

#include "formats/json_text.h"

namespace perf_java::heap {
namespace {

/// Writes as it goes. A tree of JSON values would take ten times the memory of the text.
struct JsonWriter {
    std::string text;
};

void add(JsonWriter& json, uint64_t value) {
    json.text += std::to_string(value);
}

void add(JsonWriter& json, uint32_t value) {
    add(json, uint64_t{value});
}

void add(JsonWriter& json, bool value) {
    json.text += value ? "true" : "false";
}

void add(JsonWriter& json, const std::string& value) {
    json.text += json_text(value);
}

template <typename Value>
void add(JsonWriter& json, const std::vector<Value>& values) {
    json.text += '[';
    for (const Value& value : values) {
        json.text += &value == values.data() ? "" : ",";
        add(json, value);
    }
    json.text += ']';
}

template <typename Value>
void add(JsonWriter& json, const std::optional<Value>& value) {
    if (value) {
        add(json, *value);
    } else {
        json.text += "null";
    }
}

/// Defines `for_each_member(row, visit)`, which calls `visit(name, value)`.
#define JSON_MEMBER(unused, row, member) visit(BOOST_PP_STRINGIZE(member), (row).member);
#define JSON_OF(Type, ...)                                                             \
    void for_each_member(const Type& row, const auto& visit) {                         \
        BOOST_PP_SEQ_FOR_EACH(JSON_MEMBER, row, BOOST_PP_VARIADIC_TO_SEQ(__VA_ARGS__)) \
    }

JSON_OF(Omitted, count, bytes)
JSON_OF(DumpFacts, name, time, objects, classes, bytes, header_bytes, reference_bytes, alignment, is_cut,
        warnings)
JSON_OF(ClassRow, name, instances, shallow_bytes, retained_bytes, loader)
JSON_OF(Step, field, name, repeats)
JSON_OF(Path, steps, objects, shallow_bytes)
JSON_OF(ClassPaths, name, paths, omitted)
JSON_OF(Suspect, holder, sentence, retained_bytes, path, place)
JSON_OF(Holder, field, name, objects, shallow_bytes, retained_bytes, path, children, omitted)
JSON_OF(Dominator, id, field, name, contents, shallow_bytes, retained_bytes, path, children, omitted)
JSON_OF(ReachabilityRow, name, objects, bytes, classes)
JSON_OF(LoaderRow, name, classes, instances, retained_bytes, reachability, leak, path)
JSON_OF(DuplicateClass, name, copies, loaders)
JSON_OF(Local, id, name, retained_bytes)
JSON_OF(FrameRow, name, locals)
JSON_OF(ThreadRow, name, id, is_virtual, retained_bytes, thread_local_bytes, frames, omitted_frames)
JSON_OF(Waste, what, where, contents, objects, bytes)
JSON_OF(Inspection, name, advice, objects, bytes, rows, omitted)
JSON_OF(HeapReport, dump, suspects, classes, omitted_classes, holders, dominators, largest_objects, paths,
        reachability, loaders, omitted_loaders, duplicate_classes, omitted_duplicate_classes, threads,
        omitted_threads, inspections)
JSON_OF(ClassChange, name, instances_before, instances_after, bytes_before, bytes_after)
JSON_OF(HolderChange, holder, bytes_before, bytes_after, name, objects_before, objects_after, path)
JSON_OF(Growth, before, after, classes, holders)

/// An object with these members, or with all if there are none.
template <typename Row>
void add(JsonWriter& json, const Row& row, const std::vector<std::string_view>& members = {}) {
    char before = '{';
    for_each_member(row, [&](std::string_view name, const auto& value) {
        if (members.empty() || std::ranges::count(members, name) > 0) {
            json.text.append({std::exchange(before, ','), '"'}).append(name).append("\":");
            add(json, value);
        }
    });
    json.text += '}';
}

}  // namespace

std::string report_json(const HeapReport& report, const std::vector<std::string_view>& members) {
    JsonWriter json;
    if (members.size() == 1) {
        for_each_member(report, [&](std::string_view name, const auto& value) {
            if (name == members.front()) {
                add(json, value);
            }
        });
    } else {
        add(json, report, members);
    }
    return std::move(json.text) + '\n';
}

std::string growth_json(const Growth& growth) {
    JsonWriter json;
    add(json, growth);
    return std::move(json.text) + '\n';
}

}  // namespace perf_java::heap
