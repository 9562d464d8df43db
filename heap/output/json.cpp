#include "heap/output/json.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "os/text.h"

template <typename Value>
struct nlohmann::adl_serializer<std::optional<Value>> {
    static void to_json(json& result, const std::optional<Value>& value) {
        result = value ? json(*value) : json{};
    }
};

namespace perf_java::heap {

using nlohmann::json;

/// The library's own macro would also make readers, which nothing needs.
#define JSON_OF(Type, ...)                                                       \
    static void to_json(json& nlohmann_json_j, const Type& nlohmann_json_t) {    \
        NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(NLOHMANN_JSON_TO, __VA_ARGS__)) \
    }

JSON_OF(Omitted, count, bytes)
JSON_OF(DumpFacts, name, time, objects, classes, bytes, header_bytes, reference_bytes, alignment, is_cut,
        warnings)
JSON_OF(ClassRow, name, instances, shallow_bytes, retained_bytes, loader)
JSON_OF(Step, field, name, repeats)
JSON_OF(Path, steps, objects, shallow_bytes)
JSON_OF(ClassPaths, name, paths, omitted)
JSON_OF(Suspect, holder, sentence, retained_bytes, path, place)
JSON_OF(Holder, field, name, objects, shallow_bytes, retained_bytes, children, omitted)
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

std::string report_json(const HeapReport& report, const std::vector<std::string_view>& members) {
    json all = report;
    json picked;
    for (const std::string_view member : members) {
        (members.size() == 1 ? picked : picked[member]) = std::move(all.at(member));
    }
    return (members.empty() ? all : picked).dump() + '\n';
}

std::string growth_json(const Growth& growth) {
    return json(growth).dump() + '\n';
}

bool starts_as_class_list(std::string_view head) {
    const size_t start = head.find_first_not_of("\xef\xbb\xbf \t\r\n");
    return start != std::string_view::npos && head[start] == '[' && contains(head, "\"instances\"") &&
           contains(head, "\"name\"");
}

std::vector<ClassRow> parse_class_list(std::string_view text, const std::string& name) {
    const auto refusal = [&](std::string_view cause) {
        return Error{fmt::format("{} is no list of classes: {}", name, cause),
                     "`perf-java heap PID --histogram -o FILE.json` writes one."};
    };
    try {
        std::vector<ClassRow> rows;
        for (const json& row : json::parse(text)) {
            if (!row.at("instances").is_number_unsigned() || !row.at("shallow_bytes").is_number_unsigned()) {
                throw refusal("`instances` and `shallow_bytes` must be whole numbers");
            }
            rows.push_back(
                {printable(row.at("name").get<std::string>()), row["instances"], row["shallow_bytes"]});
        }
        return rows;
    } catch (const json::exception& failure) {
        const std::string_view what = failure.what();
        throw refusal(what.substr(what.find("] ") + 2));
    }
}

}  // namespace perf_java::heap
