#include "heap/output/json.h"

#include "formats/json_writer.h"

namespace perf_java::heap {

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

std::string report_json(const HeapReport& report, const std::vector<std::string_view>& members) {
    JsonWriter json;
    if (members.size() == 1) {
        for_each_member(report, [&](std::string_view name, const auto& value) {
            if (name == members.front()) {
                add_json(json, value);
            }
        });
    } else {
        add_json_object(json, report, members);
    }
    return std::move(json.text) + '\n';
}

std::string growth_json(const Growth& growth) {
    JsonWriter json;
    add_json(json, growth);
    return std::move(json.text) + '\n';
}

}  // namespace perf_java::heap
