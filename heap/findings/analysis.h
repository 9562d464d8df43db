#pragma once

#include "heap/findings/holder_tree.h"
#include "heap/findings/inspections/inspections.h"
#include "heap/findings/loader_rows.h"
#include "heap/findings/memory_need.h"

namespace perf_java::heap {

/// The members of a HeapReport that can be asked for by themselves.
enum class Part : uint8_t {
    suspects,
    classes,
    holders,
    dominators,
    paths,
    reachability,
    loaders,
    threads,
    inspections
};

struct ReportOptions {
    /// The most rows in a list.
    size_t rows = 20;
    /// The most nodes in a tree, or rows in the table of classes.
    size_t nodes = 20;
    /// Empty for all.
    std::vector<Part> parts;
    /// Narrows the classes, the dominators and the paths, as `classes_named` reads it.
    std::string class_name;
    bool shows_contents = false;

    bool has(Part part) const { return parts.empty() || std::ranges::count(parts, part) > 0; }
};

/// Only the facts and the classes, without retained sizes. It needs no memory for the objects.
HeapReport shallow_report(const Dump& dump, const ReportOptions& options);

/// The graph of a dump, and what is worked out from it, each part when it is first needed.
class Analysis {
public:
    /// Both must outlive this. Throws TooLarge if it would need more memory than is left.
    Analysis(const Dump& dump, LabelTable& labels, const MemoryBudget& memory);

    HeapReport report(const ReportOptions& options);
    const DominatorTree& tree() const { return tree_; }
    const HolderTree& holders();

private:
    Labels& labels();
    const PathTree& paths();
    const Loaders& loaders();
    const Inspections& inspections();
    const std::vector<uint64_t>& class_sizes();
    void work_side_by_side(const ReportOptions& options);
    void add_classes(HeapReport& report, const std::vector<ClassIndex>& classes, size_t most);
    void add_paths(HeapReport& report, const PathTree& paths, const std::vector<ClassIndex>& classes,
                   const ReportOptions& options);
    void add_loaders(HeapReport& report, size_t most);

    LabelTable& label_table_;
    Graph graph_;
    DominatorTree tree_;
    size_t most_steps_;
    std::optional<Labels> labels_;
    std::optional<PathTree> paths_;
    std::optional<HolderTree> holders_;
    std::optional<Loaders> loaders_;
    std::optional<Inspections> inspections_;
    std::vector<uint64_t> retained_by_class_;
};

}  // namespace perf_java::heap
