#pragma once

#include "profile/profile.h"
#include "protocol/messages.h"

namespace perf_java {

/// Adds up calls by context, stack, thread, latency class and time. When that gives too many rows, they cover
/// ever longer times, and in the end threads of one pool become one.
class CallRows {
public:
    static constexpr StackId no_stack = UINT32_MAX;

    struct Row {
        CallTotals totals;
        /// `totals` has a method in place of its context.
        bool is_by_method = false;
        StackId callers = no_stack;
        ThreadId thread = 0;
        /// When the calls ended.
        std::chrono::nanoseconds first{};
        std::chrono::nanoseconds last{};
    };

    CallRows(StackTables tables, Detail detail)
        : tables_{std::move(tables)}, keeps_times_{detail == Detail::times} {}

    void add(Row row);
    std::span<const Row> all() const { return rows_; }
    bool has_grouped_threads() const { return groups_threads_; }

private:
    using Key = std::array<uint32_t, 5>;
    struct KeyHash {
        size_t operator()(const Key& key) const {
            return IdHash{}({pack_ids(key[0], key[1]), IdHash{}({pack_ids(key[2], key[3]), key[4]})});
        }
    };

    void merge(Row row);
    void coarsen();

    StackTables tables_;
    bool keeps_times_;
    std::vector<Row> rows_;
    tsl::robin_map<Key, uint32_t, KeyHash> places_;
    std::chrono::nanoseconds time_slot_ = timeline_resolution;
    bool groups_threads_ = false;
    tsl::robin_map<ThreadId, ThreadId> groups_;
    size_t rows_to_coarsen_at_ = 0;
};

}  // namespace perf_java
