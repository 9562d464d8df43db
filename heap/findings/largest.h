#pragma once

#include <algorithm>
#include <functional>

#include "heap/findings/report.h"

namespace perf_java::heap {

/// Sorts the rows by their bytes, the largest first and equals in their order, and drops those past `most`.
template <typename Row, typename Bytes>
Omitted keep_largest(std::vector<Row>& rows, size_t most, Bytes bytes) {
    std::ranges::stable_sort(rows, std::greater{}, bytes);
    Omitted omitted;
    for (; rows.size() > most; rows.pop_back()) {
        ++omitted.count;
        omitted.bytes += std::invoke(bytes, rows.back());
    }
    return omitted;
}

/// Picks the largest of millions of items without holding them all. Of equals, the lowest wins.
class Largest {
public:
    struct Entry {
        uint64_t bytes = 0;
        uint32_t item = 0;
    };

    explicit Largest(size_t most) : most_{most} {}

    void offer(uint64_t bytes, uint32_t item) {
        const Entry entry{bytes, item};
        if (entries_.size() < most_ || (most_ > 0 && is_larger(entry, entries_.front()))) {
            entries_.push_back(entry);
            std::ranges::push_heap(entries_, is_larger);
        }
        if (entries_.size() > most_) {
            std::ranges::pop_heap(entries_, is_larger);
            entries_.pop_back();
        }
    }

    /// The largest first.
    std::vector<Entry> take() {
        std::ranges::sort_heap(entries_, is_larger);
        return std::move(entries_);
    }

    static bool is_larger(Entry one, Entry other) {
        return one.bytes != other.bytes ? one.bytes > other.bytes : one.item < other.item;
    }

private:
    size_t most_;
    std::vector<Entry> entries_;
};

}  // namespace perf_java::heap
