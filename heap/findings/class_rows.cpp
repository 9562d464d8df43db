#include "heap/findings/class_rows.h"

#include <fmt/core.h>

#include <boost/algorithm/string/predicate.hpp>

#include "heap/findings/largest.h"
#include "heap/progress.h"
#include "os/text.h"

namespace perf_java::heap {

std::vector<ClassIndex> classes_named(const ClassTable& classes, const std::string& name) {
    // As a class file or a histogram has it, or as the source has a nested class.
    const auto dotted = [](std::string text) {
        std::ranges::replace(text, '$', '.');
        return text;
    };
    const std::string wanted = dotted(name.empty() ? "" : class_name_of(trim(name)));
    std::vector<ClassIndex> exact;
    std::vector<ClassIndex> by_end;
    std::vector<ClassIndex> alike;
    for (ClassIndex type = 0; type < classes.size(); ++type) {
        if (classes[type].objects == 0) {
            continue;
        }
        const std::string own = name.empty() ? "" : dotted(classes[type].name);
        if (own == wanted) {
            exact.push_back(type);
        } else if (own.ends_with('.' + wanted)) {
            by_end.push_back(type);
        } else if (boost::icontains(own, wanted)) {
            alike.push_back(type);
        }
    }
    if (exact.empty() && by_end.empty()) {
        keep_largest(alike, 3, [&](ClassIndex type) { return classes[type].bytes; });
        std::vector<std::string> names;
        std::ranges::transform(alike, std::back_inserter(names),
                               [&](ClassIndex type) { return classes[type].name; });
        throw Error{fmt::format("The dump has no object of a class '{}'", name),
                    names.empty() ? "`--view classes` lists those that it has."
                                  : fmt::format("It has {}.", prose_list(names))};
    }
    return exact.empty() ? by_end : exact;
}

std::vector<uint64_t> retained_by_class(const DominatorTree& tree) {
    const Graph& graph = tree.graph();
    std::vector<uint64_t> bytes(graph.classes().size());
    std::vector<Position> counted_until(graph.classes().size());
    Progress progress{"Adding up classes", graph.size()};
    for (Position position = 1; position <= graph.size(); ++position) {
        tree.prefetch_after(position);
        const ClassIndex type = graph.class_of(tree.object_at(position));
        if (position >= counted_until[type]) {
            bytes[type] += tree.retained_at(position);
            counted_until[type] = tree.end_of(position);
        }
        progress.show(position);
    }
    return bytes;
}

std::string loader_name(const Graph& graph, ObjectIndex loader) {
    return loader == no_object ? "boot"
                               : fmt::format("{} {:#x}", graph.classes()[graph.class_of(loader)].name,
                                             graph.ids().id_of(loader));
}

ClassRow class_row(const Dump& dump, ClassIndex type, const Graph* graph) {
    const HeapClass& named = dump.classes()[type];
    const Id loader = named.record == nullptr ? 0 : named.record->loader;
    return {named.name, named.objects, named.bytes, std::nullopt,
            loader == 0 ? "boot"
            : graph != nullptr && graph->loader_of(type) != no_object
                ? loader_name(*graph, graph->loader_of(type))
                : fmt::format("{:#x}", loader)};
}

std::vector<ReachabilityRow> reachability_rows(const DominatorTree& tree, size_t most_classes) {
    const Graph& graph = tree.graph();
    struct Amount {
        ClassIndex type = 0;
        uint64_t objects = 0;
        uint64_t bytes = 0;
    };
    // The strong ones are most, and are what the others leave.
    std::vector<Amount> strong;
    strong.reserve(graph.classes().size());
    for (ClassIndex type = 0; type < graph.classes().size(); ++type) {
        strong.push_back({type, graph.classes()[type].objects, graph.classes()[type].bytes});
    }
    std::vector<ReachabilityRow> rows(strength_count);
    for (size_t index = strength_count; index-- > 0;) {
        const Strength strength{static_cast<uint8_t>(index)};
        const DominatorTree::Range range = tree.all_of(strength);
        std::vector<Amount> amounts =
            strength == Strength::strong ? strong : std::vector<Amount>(strong.size());
        for (Position position = range.first; position < range.end && strength != Strength::strong;
             ++position) {
            const ClassIndex type = graph.class_of(tree.object_at(position));
            const uint64_t bytes = graph.shallow_size(tree.object_at(position));
            amounts[type] = {type, amounts[type].objects + 1, amounts[type].bytes + bytes};
            strong[type] = {type, strong[type].objects - 1, strong[type].bytes - bytes};
        }
        std::erase_if(amounts, [](const Amount& amount) { return amount.objects == 0; });
        keep_largest(amounts, most_classes, &Amount::bytes);
        rows[index] = {strength_name(strength), range.end - range.first, tree.bytes_in(range)};
        for (const Amount& amount : amounts) {
            ClassRow& row = rows[index].classes.emplace_back(class_row(graph.dump(), amount.type, &graph));
            row.instances = amount.objects;
            row.shallow_bytes = amount.bytes;
        }
    }
    return rows;
}

}  // namespace perf_java::heap
