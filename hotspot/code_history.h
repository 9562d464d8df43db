#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <map>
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
/// a sample first lands in it, and any header is read again when a sample is newer than the last look at it.
class CodeHistory final : public CodeSource {
public:
    CodeHistory(const Memory& memory, const Vm& vm, Clock clock);

    /// Copies new code, and forgets code that was freed over ten seconds ago. Returns how long until the next
    /// call is due: 5 ms while classes are being unloaded, and 100 ms at most. A call before that costs
    /// nothing.
    std::chrono::nanoseconds poll();

    FrameFacts facts() const override;
    FoundBlob blob_at(std::chrono::nanoseconds time, uint64_t address) override;
    FoundMethod method_at(std::chrono::nanoseconds time, uint64_t address) override;

private:
    using Time = std::chrono::nanoseconds;

    /// One occupant of a block, or its being free.
    struct Version {
        BlockHeader header;
        /// It came between `born` and `seen.from`, and went between `seen.until` and `died`.
        Time born{};
        TimeSpan seen;
        Time died = Time::max();
        /// When it was last new, or had a sample.
        Time active = Time::min();
        std::shared_ptr<const CodeBlob> copy;
        bool is_entrant = true;
        /// Whether `copy` was made after the code had run. An earlier one may be of a half-built blob.
        bool is_settled = false;
    };

    void scan();
    void compare_segment_map(const CodeHeap& heap, std::vector<uint64_t>& changed);
    void add_slice(size_t count, std::vector<uint64_t>& blocks);
    void check(std::span<const uint64_t> blocks);
    void retire(Version& version, Time time);
    void copy(uint64_t block, Version& version);
    bool is_in_doubt(const Version& version, Time time);
    void forget_before(Time time);

    /// Held by each public function, so that one thread can poll while another asks.
    mutable std::mutex mutex_;
    const Memory& memory_;
    const Vm& vm_;
    Clock clock_;
    BlobReader reader_;
    UnloadLog unloadings_;
    MethodHistory methods_;
    FrameFacts facts_;

    std::vector<CodeHeap> heaps_;
    /// By the heap's start.
    std::map<uint64_t, std::string> segment_maps_;
    /// By the block's address.
    std::map<uint64_t, Version> blocks_;
    /// Freed code, by its start. Each is at most `longest_dead_` long.
    std::multimap<uint64_t, Version> dead_;
    uint64_t longest_dead_ = 0;
    /// The blocks that changed last.
    std::deque<uint64_t> watched_;
    uint64_t next_in_turn_ = 0;
    std::string buffer_;

    Time scanned_ = Time::min();
    Time due_{};
    Time last_rivalry_ = Time::min();
    Time forgotten_{};
};

}  // namespace perf_java::hotspot
