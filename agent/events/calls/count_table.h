#pragma once

#include <span>

#include "agent/events/calls/context_tree.h"

namespace perf_java::agent {

/// One thread's ended calls, by context and latency class. Whoever has it last calls `clear`.
class CountTable {
public:
    struct Row {
        /// 0 while it is free.
        uint32_t key;
        /// With the calls that were sent by themselves.
        uint32_t offered;
        uint64_t calls;
        uint64_t self_time;
        uint64_t total_time;
        uint64_t latency;
        uint64_t longest;

        uint32_t context() const { return key % (1 << context_bits); }
        CallTotals totals() const { return {context(), calls, self_time, total_time, latency, longest}; }
        void add(const CallTotals& call) {
            ++calls;
            self_time += call.self_time;
            total_time += call.total_time;
            latency += call.latency;
            longest = std::max(longest, call.longest);
        }
    };

    constexpr explicit CountTable(CallMemory& memory) : memory_{&memory} {}

    /// Null if it is new and there is no memory for it.
    Row* row_for(uint32_t context, uint32_t latency_class) {
        const uint32_t key = latency_class << context_bits | context;
        Row* row = rows_ != nullptr ? &place_of(key) : nullptr;
        return row != nullptr && row->key == key ? row : add_row(key);
    }

    /// With free ones among them.
    std::span<const Row> rows() const { return {rows_, capacity_}; }
    /// Adds the rows that have calls, and clears the table.
    void move_into(std::vector<CallTotals>& totals) {
        for (const Row& row : rows()) {
            if (row.calls != 0) {
                totals.push_back(row.totals());
            }
        }
        clear();
    }

    void clear() {
        memory_->give_back(rows_, capacity_ * sizeof(Row));
        *this = CountTable{*memory_};
    }

private:
    Row& place_of(uint32_t key) const {
        for (uint64_t place = key * 0x9e3779b97f4a7c15 >> 32;; ++place) {
            if (Row& row = rows_[place & (capacity_ - 1)]; row.key == key || row.key == 0) {
                return row;
            }
        }
    }

    [[gnu::noinline]] Row* add_row(uint32_t key) {
        if (used_ * 3 >= capacity_ * 2 && !grow()) {
            return nullptr;
        }
        ++used_;
        return &(place_of(key) = {key});
    }

    bool grow() {
        CountTable larger{*memory_};
        larger.capacity_ = std::max(capacity_ * 2, 16U);
        larger.used_ = used_;
        if (larger.rows_ = memory_->take<Row>(larger.capacity_ * sizeof(Row)); larger.rows_ == nullptr) {
            return false;
        }
        for (const Row& row : rows()) {
            if (row.key != 0) {
                larger.place_of(row.key) = row;
            }
        }
        clear();
        *this = larger;
        return true;
    }

    CallMemory* memory_;
    Row* rows_ = nullptr;
    uint32_t capacity_ = 0;
    uint32_t used_ = 0;
};

}  // namespace perf_java::agent
