#include "heap/findings/analysis.h"

#include "heap/findings/class_rows.h"
#include "heap/findings/dominator_rows.h"
#include "heap/findings/dump_facts.h"
#include "heap/findings/largest.h"
#include "heap/findings/suspects.h"
#include "heap/findings/thread_rows.h"
#include "os/parallel.h"

namespace perf_java::heap {
namespace {

Graph graph_that_fits(const Dump& dump, const MemoryBudget& memory) {
    check_fit(dump, memory);
    return Graph{dump};
}

DominatorTree tree_that_fits(const Graph& graph, const MemoryBudget& memory) {
    check_fit(graph, memory);
    return DominatorTree{graph};
}

}  // namespace

HeapReport shallow_report(const Dump& dump, const ReportOptions& options) {
    HeapReport report{.dump = facts_of(dump)};
    for (const ClassIndex type : classes_named(dump.classes(), options.class_name)) {
        report.classes.push_back(class_row(dump, type));
    }
    report.omitted_classes = keep_largest(report.classes, options.nodes, &ClassRow::shallow_bytes);
    return report;
}

Analysis::Analysis(const Dump& dump, LabelTable& labels, const MemoryBudget& memory)
    : label_table_{labels},
      graph_{graph_that_fits(dump, memory)},
      tree_{tree_that_fits(graph_, memory)},
      most_steps_{steps_that_fit(dump, memory)} {}

Labels& Analysis::labels() {
    return labels_ ? *labels_ : labels_.emplace(graph_, label_table_);
}

const PathTree& Analysis::paths() {
    return paths_ ? *paths_ : paths_.emplace(tree_, labels(), most_steps_);
}

const HolderTree& Analysis::holders() {
    return holders_ ? *holders_ : holders_.emplace(tree_, paths(), labels(), most_steps_);
}

const Loaders& Analysis::loaders() {
    if (!loaders_ && paths().merged().has_overflowed()) {
        ById<bool> wanted;
        for (ClassIndex type = 0; type < graph_.classes().size(); ++type) {
            if (!graph_.is_built_in(graph_.loader_of(type))) {
                wanted[graph_.loader_of(type)];
            }
        }
        if (!wanted.empty()) {
            loaders_ = find_loaders(tree_, {tree_, labels(), most_steps_,
                                            [&](ObjectIndex object) { return wanted.contains(object); }});
        }
    }
    return loaders_ ? *loaders_ : loaders_.emplace(find_loaders(tree_, paths()));
}

const Inspections& Analysis::inspections() {
    return inspections_ ? *inspections_ : inspections_.emplace(tree_, paths());
}

const std::vector<uint64_t>& Analysis::class_sizes() {
    return !retained_by_class_.empty() ? retained_by_class_ : retained_by_class_ = retained_by_class(tree_);
}

// No search of the graph can be shared out, but the summary's can run two at a time.
void Analysis::work_side_by_side(const ReportOptions& options) {
    if (options.has(Part::suspects) && options.has(Part::classes) && options.has(Part::inspections)) {
        const size_t workers = graph_.dump().readers();
        run_jobs(2, workers, [&](size_t, size_t job) { job == 0 ? void(paths()) : void(class_sizes()); });
        run_jobs(2, workers, [&](size_t, size_t job) { job == 0 ? void(inspections()) : void(holders()); });
    }
}

HeapReport Analysis::report(const ReportOptions& options) {
    HeapReport report{.dump = facts_of(graph_.dump())};
    const std::vector<ClassIndex> classes = classes_named(graph_.classes(), options.class_name);
    work_side_by_side(options);
    std::optional<PathTree> focused;
    const auto paths_for_class = [&]() -> const PathTree& {
        if (!focused && !options.class_name.empty() && paths().merged().has_overflowed()) {
            focused.emplace(tree_, labels(), most_steps_, [&](ObjectIndex object) {
                return std::ranges::binary_search(classes, graph_.class_of(object));
            });
        }
        return focused ? *focused : paths();
    };
    if (options.has(Part::suspects)) {
        report.suspects = find_suspects(holders(), loaders().rows, report.dump);
    }
    if (options.has(Part::classes)) {
        add_classes(report, classes, options.nodes);
    }
    if (options.has(Part::holders)) {
        report.holders = holders().rows(options.nodes);
    }
    if (options.has(Part::dominators)) {
        DominatorOptions picking{options.nodes, std::max<size_t>(options.rows / 10, 10),
                                 options.class_name.empty() ? std::vector<ClassIndex>{} : classes,
                                 options.shows_contents};
        report.dominators = dominator_rows(tree_, paths_for_class(), labels(), picking);
        picking.most_rows = std::min<size_t>(picking.most_children, 1000);
        report.largest_objects = largest_objects(tree_, paths_for_class(), labels(), picking);
    }
    if (options.has(Part::paths)) {
        add_paths(report, paths_for_class(), classes, options);
    }
    if (options.has(Part::reachability)) {
        report.reachability = reachability_rows(tree_, std::max<size_t>(options.rows / 4, 1));
    }
    if (options.has(Part::loaders)) {
        add_loaders(report, options.rows);
    }
    if (options.has(Part::threads)) {
        add_threads(report, tree_, labels(), options.rows, std::max<size_t>(options.rows / 4, 64));
    }
    if (options.has(Part::inspections)) {
        inspections().add_to(report, options.rows, options.shows_contents);
    }
    return report;
}

void Analysis::add_classes(HeapReport& report, const std::vector<ClassIndex>& classes, size_t most) {
    for (const ClassIndex type : classes) {
        report.classes.push_back(class_row(graph_.dump(), type, &graph_));
        report.classes.back().retained_bytes = class_sizes()[type];
    }
    report.omitted_classes = keep_largest(report.classes, most, &ClassRow::shallow_bytes);
}

void Analysis::add_paths(HeapReport& report, const PathTree& paths, const std::vector<ClassIndex>& classes,
                         const ReportOptions& options) {
    const bool is_for_one = !options.class_name.empty();
    const size_t most_classes = is_for_one ? options.rows : options.rows / 4 + 1;
    report.paths = paths.paths_to(kins_of(graph_, labels(), classes, most_classes),
                                  is_for_one ? options.rows : std::clamp<size_t>(options.rows / 8, 1, 10));
}

void Analysis::add_loaders(HeapReport& report, size_t most) {
    for (const LoaderRow& row : loaders().rows) {
        if (report.loaders.size() < most) {
            report.loaders.push_back(row);
        } else {
            ++report.omitted_loaders.count;
            report.omitted_loaders.bytes += row.retained_bytes;
        }
    }
    const std::vector<DuplicateClass>& duplicates = loaders().duplicates;
    report.duplicate_classes.assign(duplicates.begin(),
                                    duplicates.begin() + std::min(most, duplicates.size()));
    report.omitted_duplicate_classes.count = duplicates.size() - report.duplicate_classes.size();
}

}  // namespace perf_java::heap
