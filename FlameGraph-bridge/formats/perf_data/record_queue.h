#pragma once

#include <functional>
#include <list>
#include <memory>
#include <vector>

#include "formats/perf_data/layout.h"

namespace perf_java {

/// Puts records in the order of their times. Those with equal times keep the order in which they came.
///
/// perf empties each processor's buffer in turn, and marks the end of every such round. A record may be older
/// than those of the round before its own, but not than any earlier ones.
class RecordQueue {
public:
    /// Gets each record at a multiple of 8 bytes.
    using Handler = std::function<void(const PerfRecord& record, uint64_t time)>;

    explicit RecordQueue(Handler handle) : handle_{std::move(handle)} {}

    /// Copies the record. Once 256 MB are waiting, the older half is handed over.
    void push(const PerfRecord& record, uint64_t time);
    /// Hands over the records whose order the end of a round has made certain.
    void end_round();
    void hand_over_until(uint64_t time);

private:
    struct Block {
        std::unique_ptr<uint64_t[]> words;
        size_t used_words = 0;
        size_t waiting_records = 0;
    };

    struct Entry {
        uint64_t time;
        PerfRecord record;
        Block* block;
    };

    Block& block_with_room(size_t words);
    void sort_entries();
    void hand_over(size_t count);

    Handler handle_;
    std::vector<Entry> entries_;
    /// The last one is being filled.
    std::list<Block> blocks_;
    std::list<Block> spare_blocks_;
    uint64_t newest_time_ = 0;
    uint64_t newest_time_of_last_round_ = 0;
};

}  // namespace perf_java
