#include "heap/findings/inspections/inspections.h"

#include <fmt/core.h>

#include "heap/findings/contents.h"
#include "heap/findings/inspections/arrays.h"
#include "heap/findings/inspections/boxes.h"
#include "heap/findings/inspections/collections.h"
#include "heap/findings/inspections/duplicates.h"
#include "heap/findings/inspections/inner_classes.h"
#include "os/text.h"

namespace perf_java::heap {
namespace waste {
namespace {

/// The one pass over the file, for what the graph does not have: sizes, coders and elements.
struct RecordInspector {
    const Graph* graph;
    Strings* strings;
    CollectionInspector collections;
    ArrayInspector arrays;

    void instance(const InstanceRecord& record) {
        const ClassIndex type = graph->classes().by_id(record.class_id);
        if (type == no_class) {
            throw graph->dump().changed();
        }
        if (type == strings->type()) {
            if (strings->needs(record)) {
                strings->read(object_of(record.id, type), record);
            }
        } else if (collections.wants(type)) {
            collections.read(object_of(record.id, type), record);
        }
    }

    void array(ArrayRecord& record) {
        arrays.read(object_of(record.id, graph->classes().of(record)), record);
    }

    ObjectIndex object_of(Id id, ClassIndex type) const {
        const ObjectIndex object = graph->ids().find(id);
        return object != no_object && graph->class_of(object) == type ? object
                                                                      : throw graph->dump().changed();
    }
};

RecordInspector inspect_records(const RecordInspector& blank) {
    RecordInspector sum = blank;
    for (const RecordInspector& part : blank.graph->dump().visit("Inspecting", blank)) {
        sum.collections.add(part.collections);
        sum.arrays.add(part.arrays);
    }
    sum.collections.finish();
    return sum;
}

std::string counted(uint64_t count, std::string_view noun) {
    return fmt::format("{} {}{}", with_commas(count), noun, count == 1 ? "" : "s");
}

}  // namespace
}  // namespace waste

// The order matters: each step takes out of the scope what the later ones must not count again.
Inspections::Inspections(const DominatorTree& tree, const PathTree& paths)
    : graph_{tree.graph()}, holders_{paths} {
    waste::Scope scope{tree, paths};
    inspect_inner_classes(scope);

    const waste::CollectionClasses collections{graph_};
    if (!collections.unknown().empty()) {
        warnings_.push_back(
            fmt::format("The inspections leave out {}, whose fields are not those of JDK 8 or later.",
                        prose_list(collections.unknown())));
    }
    const waste::ObjectSet maps_of_sets = take_out_insides_of_collections(scope, collections);
    waste::Strings strings{scope};
    waste::Arrays arrays{scope};
    inspect_graph(scope, arrays.empty);

    strings.all().for_each([&](ObjectIndex string) { arrays.primitive.insert(strings.array_of(string)); });
    waste::Fingerprints fingerprints{std::move(arrays.primitive)};
    const waste::RecordInspector read = waste::inspect_records(
        {&graph_, &strings, {scope, collections, maps_of_sets}, {scope, fingerprints}});
    results_.push_back({"Empty collections", "Make each when its first element comes, or share an empty one.",
                        read.collections.empty().finding(holders_)});
    results_.push_back({"Sparse collections",
                        "Give them a smaller capacity, or trim or copy them once filled.",
                        read.collections.sparse().finding(holders_)});
    results_.push_back({"Sparse arrays",
                        "They are mostly null, or end in zeros: make them shorter, or later.",
                        read.arrays.sparse().finding(holders_)});
    results_.push_back({"Duplicate arrays", "Share one copy of each, if they are never changed.",
                        find_duplicate_arrays(scope, fingerprints, holders_), RowsBy::value});
    results_.push_back({"Duplicate strings", "Share one copy of each, by a map or String.intern().",
                        find_duplicate_strings(scope, strings, fingerprints, holders_), RowsBy::value});
    for (const waste::Finding::Row& row : results_.back().finding.rows()) {
        characters_[row.example] = strings.characters_in(row.example);
    }
    std::ranges::stable_sort(results_, std::greater{},
                             [](const Result& result) { return result.finding.total().bytes; });
}

void Inspections::inspect_inner_classes(waste::Scope& scope) {
    if (graph_.dump().census().is_cut) {
        warnings_.emplace_back(
            "Inner classes are not inspected, since the lost part may hold their outers too.");
        return;
    }
    results_.push_back({"Inner classes",
                        "Only they keep their outer alive: make them static, if they can do without.",
                        find_inner_classes(scope).finding(holders_)});
}

// These two share one reading of all references.
void Inspections::inspect_graph(const waste::Scope& scope, const waste::ObjectSet& empty_arrays) {
    const waste::ObjectSet boxes = find_boxes(scope);
    waste::ObjectSet both = boxes;
    empty_arrays.for_each([&](ObjectIndex array) { both.insert(array); });
    const waste::ObjectSet shared = scope.shared_among(both);
    results_.push_back({"Boxed numbers", "Use primitive fields, arrays or collections.",
                        count_boxes(scope, boxes, shared).finding(holders_)});
    results_.push_back({"Empty arrays", "Share one constant of each type.",
                        count_empty_arrays(scope, empty_arrays, shared).finding(holders_)});
}

uint64_t Inspections::memory_for(const Dump& dump) {
    const ClassIndex string_class = dump.classes().by_name("java.lang.String");
    const uint64_t strings = string_class == no_class ? 0 : dump.classes()[string_class].objects;
    uint64_t arrays = 0;
    for (const ArrayTally& tally : dump.census().tally.primitive_arrays) {
        arrays += tally.count;
    }
    // About a dozen sets of objects. Before the fingerprints, the outers of inner classes are sorted; with
    // them come the filter and the sorted copies.
    const uint64_t sets = dump.objects() * 3 / 2;
    const uint64_t values = std::max(2 * dump.objects(), 8 * arrays + (2 + 8) * std::max(strings, arrays));
    const uint64_t rows = std::min<uint64_t>(dump.objects(), 8 * waste::Finding::most_rows);
    return sets + values + rows * sizeof(waste::Finding::Row);
}

Waste Inspections::row_of(const Result& result, const waste::Finding::Row& row) const {
    std::string what = graph_.classes()[graph_.class_of(row.example)].name;
    if (result.rows_by == RowsBy::value) {
        const auto characters = characters_.find(row.example);
        what += " of " + (characters != characters_.end()
                              ? waste::counted(characters->second, "character")
                              : waste::counted(graph_.array_length(row.example), "element"));
    }
    return {.what = std::move(what),
            .where = holders_[row.holder] + (row.has_other_holders ? " and others" : ""),
            .objects = row.objects,
            .bytes = row.bytes};
}

void Inspections::add_to(HeapReport& report, size_t most_rows, bool shows_contents) const {
    std::vector<ObjectIndex> values;
    std::vector<Waste*> rows_of_values;
    report.inspections.assign(results_.size(), {});
    for (size_t index = 0; index < results_.size(); ++index) {
        const Result& result = results_[index];
        const waste::Finding& finding = result.finding;
        const size_t count = std::min(most_rows, finding.rows().size());
        Inspection& inspection = report.inspections[index];
        inspection = {.name = std::string{result.name},
                      .advice = std::string{result.advice},
                      .objects = finding.total().objects,
                      .bytes = finding.total().bytes,
                      .rows = std::vector<Waste>(count),
                      .omitted = {finding.row_count() - count, finding.total().bytes}};
        for (size_t place = 0; place < count; ++place) {
            const waste::Finding::Row& row = finding.rows()[place];
            inspection.rows[place] = row_of(result, row);
            inspection.omitted.bytes -= row.bytes;
            if (shows_contents && result.rows_by == RowsBy::value) {
                values.push_back(row.example);
                rows_of_values.push_back(&inspection.rows[place]);
            }
        }
    }
    if (!values.empty()) {
        std::vector<std::string> contents = read_contents(graph_, values);
        for (size_t place = 0; place < contents.size(); ++place) {
            rows_of_values[place]->contents = std::move(contents[place]);
        }
    }
    report.dump.warnings.insert(report.dump.warnings.end(), warnings_.begin(), warnings_.end());
}

}  // namespace perf_java::heap
