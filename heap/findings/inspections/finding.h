#pragma once

#include "heap/findings/inspections/scope.h"

namespace perf_java::heap::waste {

/// The place of a text among `HolderNames`.
using HolderId = uint32_t;

/// `PathTree::holder_of` as a number, worked out once for each node that is asked about.
class HolderNames {
public:
    explicit HolderNames(const PathTree& paths)
        : paths_{paths}, by_node_(paths.merged().nodes().size(), unknown) {}

    HolderId of_node(NodeId node) { return by_node_[node] != unknown ? by_node_[node] : look_up(node); }
    HolderId of_object(ObjectIndex object) { return of_node(paths_.node_of(object)); }
    std::string operator[](HolderId holder) const { return std::string{names_.text(holder)}; }

private:
    static constexpr HolderId unknown = UINT32_MAX;

    HolderId look_up(NodeId node);

    const PathTree& paths_;
    std::vector<HolderId> by_node_;
    TextIndex names_;
};

/// What one inspection found, in numbers. Only the rows that are shown get words.
class Finding {
public:
    struct Row {
        uint64_t bytes = 0;
        uint64_t objects = 0;
        /// The lowest of its objects. No other row has it.
        ObjectIndex example = no_object;
        HolderId holder = 0;
        bool has_other_holders = false;
    };

    /// Rows past so many are only counted, since a heap may have millions of values twice.
    static constexpr size_t most_rows = 50'000;

    void add(const Row& row);
    /// After the last `add`, it puts the largest rows first.
    void close();

    const std::vector<Row>& rows() const { return rows_; }
    /// With the rows that were dropped.
    const Row& total() const { return total_; }
    uint64_t row_count() const { return row_count_; }

private:
    std::vector<Row> rows_;
    Row total_;
    uint64_t row_count_ = 0;
};

/// Sums gains by class and holder. The result does not depend on how they were shared out among tables.
class GainTable {
public:
    explicit GainTable(const Scope& scope) : scope_{&scope} {}

    void add(ObjectIndex object, uint64_t bytes);
    void add(const GainTable& other);
    Finding finding(HolderNames& holders) const;

private:
    const Scope* scope_;
    /// By node and class.
    ById<Finding::Row> rows_;
};

}  // namespace perf_java::heap::waste
