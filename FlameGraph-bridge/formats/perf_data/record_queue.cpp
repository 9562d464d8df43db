#include "formats/perf_data/record_queue.h"

#include <algorithm>
#include <utility>

namespace perf_java {
namespace {

constexpr size_t queue_block_words = (256 << 10) / 8;
constexpr size_t max_queue_blocks = 1024;
constexpr size_t max_queue_entries = 2 << 20;

}  // namespace

RecordQueue::Block& RecordQueue::block_with_room(size_t words) {
    if (blocks_.empty() || blocks_.back().used_words + words > queue_block_words) {
        if (spare_blocks_.empty()) {
            spare_blocks_.push_back({std::make_unique_for_overwrite<uint64_t[]>(queue_block_words)});
        }
        blocks_.splice(blocks_.end(), spare_blocks_, spare_blocks_.begin());
        blocks_.back().used_words = 0;
    }
    return blocks_.back();
}

void RecordQueue::push(const PerfRecord& record, uint64_t time) {
    const size_t words = (record.body.size() + 7) / 8;
    Block& block = block_with_room(words);
    char* copy = reinterpret_cast<char*>(block.words.get() + block.used_words);
    record.body.copy(copy, record.body.size());
    block.used_words += words;
    ++block.waiting_records;
    entries_.push_back({time, {record.type, record.misc, {copy, record.body.size()}}, &block});
    newest_time_ = std::max(newest_time_, time);
    if (blocks_.size() > max_queue_blocks || entries_.size() > max_queue_entries) {
        sort_entries();
        hand_over((entries_.size() + 1) / 2);
    }
}

void RecordQueue::end_round() {
    hand_over_until(std::exchange(newest_time_of_last_round_, newest_time_));
}

void RecordQueue::hand_over_until(uint64_t time) {
    sort_entries();
    hand_over(std::ranges::upper_bound(entries_, time, {}, &Entry::time) - entries_.begin());
}

void RecordQueue::sort_entries() {
    if (!std::ranges::is_sorted(entries_, {}, &Entry::time)) {
        std::ranges::stable_sort(entries_, {}, &Entry::time);
    }
}

void RecordQueue::hand_over(size_t count) {
    for (size_t index = 0; index < count; ++index) {
        const Entry& entry = entries_[index];
        handle_(entry.record, entry.time);
        --entry.block->waiting_records;
    }
    entries_.erase(entries_.begin(), entries_.begin() + static_cast<ptrdiff_t>(count));
    for (auto next = blocks_.begin(); next != blocks_.end();) {
        if (const auto block = next++; block->waiting_records == 0) {
            spare_blocks_.splice(spare_blocks_.begin(), blocks_, block);
        }
    }
}

}  // namespace perf_java
