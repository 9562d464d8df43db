#include "heap/findings/inspections/finding.h"

namespace perf_java::heap::waste {
namespace {

bool gains_more(const Finding::Row& one, const Finding::Row& other) {
    return one.bytes != other.bytes ? one.bytes > other.bytes : one.example < other.example;
}

void merge_row(Finding::Row& sum, const Finding::Row& row) {
    sum.example = sum.objects == 0 ? row.example : std::min(sum.example, row.example);
    sum.bytes += row.bytes;
    sum.objects += row.objects;
}

}  // namespace

HolderId HolderNames::look_up(NodeId node) {
    return by_node_[node] = names_.intern(paths_.holder_of(node)).id;
}

void Finding::add(const Row& row) {
    merge_row(total_, row);
    ++row_count_;
    rows_.push_back(row);
    if (rows_.size() == 2 * most_rows) {
        std::ranges::nth_element(rows_, rows_.begin() + most_rows, gains_more);
        rows_.resize(most_rows);
    }
}

void Finding::close() {
    std::ranges::sort(rows_, gains_more);
    rows_.resize(std::min(rows_.size(), most_rows));
    rows_.shrink_to_fit();
}

void GainTable::add(ObjectIndex object, uint64_t bytes) {
    merge_row(rows_[pack_ids(scope_->paths().node_of(object), scope_->graph().class_of(object))],
              {.bytes = bytes, .objects = 1, .example = object});
}

void GainTable::add(const GainTable& other) {
    for (const auto& [key, row] : other.rows_) {
        merge_row(rows_[key], row);
    }
}

Finding GainTable::finding(HolderNames& holders) const {
    ById<Finding::Row> by_holder;
    for (const auto& [key, row] : rows_) {
        const HolderId holder = holders.of_object(row.example);
        Finding::Row& sum = by_holder[pack_ids(holder, scope_->graph().class_of(row.example))];
        sum.holder = holder;
        merge_row(sum, row);
    }
    Finding finding;
    for (const auto& [key, row] : by_holder) {
        finding.add(row);
    }
    finding.close();
    return finding;
}

}  // namespace perf_java::heap::waste
