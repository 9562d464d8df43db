#pragma once

#include "heap/findings/inspections/finding.h"

namespace perf_java::heap {

/// The waste among the strongly and softly reachable objects. docs/heap-inspections.md has the rules.
class Inspections {
public:
    /// Reads the dump once more, and warns of what it cannot inspect. Both must outlive this.
    Inspections(const DominatorTree& tree, const PathTree& paths);

    /// The most memory that this takes, in bytes.
    static uint64_t memory_for(const Dump& dump);

    /// Sets `inspections`, and adds those warnings to the facts.
    void add_to(HeapReport& report, size_t most_rows, bool shows_contents) const;

private:
    enum class RowsBy : uint8_t { holder, value };

    struct Result {
        std::string_view name;
        std::string_view advice;
        waste::Finding finding;
        RowsBy rows_by = RowsBy::holder;
    };

    void inspect_inner_classes(waste::Scope& scope);
    void inspect_graph(const waste::Scope& scope, const waste::ObjectSet& empty_arrays);
    Waste row_of(const Result& result, const waste::Finding::Row& row) const;

    const Graph& graph_;
    waste::HolderNames holders_;
    std::vector<Result> results_;
    /// Of the examples of duplicate strings.
    ById<uint64_t> characters_;
    std::vector<std::string> warnings_;
};

}  // namespace perf_java::heap
