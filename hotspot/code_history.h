#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <map>
#include <memory_resource>
#include <mutex>
#include <span>
#include <vector>

#include "hotspot/blob_reader.h"
#include "hotspot/code_heap.h"
#include "hotspot/code_source.h"
#include "hotspot/method_history.h"

namespace perf_java::hotspot {

/// Which blob lay at which address at which time, from looking at the code cache again and again.
///
/// Samples arrive a moment after they were taken, and by then their code may be freed and its address in use
/// again. Copying a whole code cache would cost hundreds of megabytes, and checking every header on each poll
/// a tenth of a core. So a poll reads the segment maps, the blocks that changed lately, and a slice of the
/// rest in turn. New code is copied at once, since most code that dies dies young. Older code is copied when
/// a sample first lands in it, or when it is closed to calls while samples are late. Any header is read again
/// when a sample is newer than the last look at it.
///
/// That last read is most of the cost of a calm JVM, and guards only against code that is replaced by code of
/// the same size between two polls. Code must first be closed to calls, and is then freed in sweeps, which
/// show in the maps. So while nothing is freed, code that was open to calls is presumed to stay for two
/// seconds.
class CodeHistory final : public CodeSource {
public:
    /// `heap` may be null.
    CodeHistory(const Memory& memory, const Vm& vm, const JavaHeap* heap, Clock clock);

    /// Copies new code, and forgets code that was freed over ten seconds ago. Returns how long until the next
    /// call is due: 1 ms while methods are being freed, and 100 ms at most. A call before that costs
    /// nothing.
    std::chrono::nanoseconds poll();

    /// Whether methods may be freed so soon after their samples that those must come within milliseconds.
    bool wants_haste() const;
    bool may_have_collected_since(std::chrono::nanoseconds time);

    FrameFacts facts() const override;
    uint64_t freed_count(std::chrono::nanoseconds time) override;
    std::chrono::nanoseconds last_doubt() const override;
    FoundBlob blob_at(std::chrono::nanoseconds time, uint64_t address) override;
    FoundMethod method_at(std::chrono::nanoseconds time, uint64_t address) override;
    CallReader call_reader() const override { return {memory_, vm_.layout}; }

private:
    using Time = std::chrono::nanoseconds;

    /// What one block held for a while: a blob, or nothing.
    struct Occupant {
        BlockHeader header;
        /// It came between `earliest_start` and `seen.from`, and went between `seen.until` and `latest_end`.
        Time earliest_start{};
        TimeSpan seen;
        Time latest_end = Time::max();
        /// When it was first seen or last had a sample.
        Time last_used = Time::min();
        std::shared_ptr<const CodeBlob> copy;
        bool is_entrant = true;
        /// When it was first found closed to calls.
        Time closed_at = Time::min();
        /// Whether `copy` was made after the code had run. An earlier one may be of a half-built blob.
        bool has_final_copy = false;
    };

    bool is_wary() const;
    bool is_in_haste(Time time) const;
    void scan();
    void look_for_closed_code();
    void scan_if_before(Time time);
    void compare_segment_map(const CodeHeap& heap, std::vector<uint64_t>& changed);
    void add_next_in_turn(size_t count, std::vector<uint64_t>& blocks);
    void read_headers(std::span<const uint64_t> blocks);
    void retire(Occupant& occupant, Time time);
    void copy(uint64_t block, Occupant& occupant);
    bool is_in_doubt(const Occupant& occupant, Time time);
    void forget_before(Time time);

    /// Held by each public function, so that one thread can poll while another asks.
    mutable std::mutex mutex_;
    const Memory& memory_;
    const Vm& vm_;
    Clock clock_;
    BlobReader reader_;
    ReuseLog reuses_;
    MethodHistory methods_;
    FrameFacts facts_;

    std::vector<CodeHeap> heaps_;
    /// As of the last scan, by the heap's start.
    std::map<uint64_t, std::string> segment_maps_;
    /// Keeps the blocks' nodes close together, which makes a search quicker.
    std::pmr::unsynchronized_pool_resource block_memory_;
    /// By the block's address.
    std::pmr::map<uint64_t, Occupant> blocks_{&block_memory_};
    /// Freed code, by its start. Each is at most `longest_freed_` long.
    std::multimap<uint64_t, Occupant> freed_;
    uint64_t longest_freed_ = 0;
    /// Their headers are read on every scan.
    std::deque<uint64_t> recently_changed_;
    /// Each scan also reads some of the other headers, and goes on after this block.
    uint64_t last_in_turn_ = 0;
    std::string new_map_;

    const Time start_ = clock_();
    Time last_scan_ = Time::min();
    Time next_scan_{};
    /// The time of the sample that was last asked about.
    Time last_sample_ = start_;
    /// Whether a method has been compiled since all headers were read, and when they may be read again.
    bool has_new_code_ = false;
    Time next_look_at_all_{};
    /// When a sample last had two blobs that it may have been in.
    Time last_ambiguity_ = Time::min();

    Time last_freeing_ = Time::min();
    uint64_t freed_count_ = 0;
    Time last_forgetting_{};
};

}  // namespace perf_java::hotspot
