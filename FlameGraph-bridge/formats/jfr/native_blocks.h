#pragma once

#include <tsl/robin_map.h>

#include "formats/jfr/track_set.h"

namespace perf_java::jfr {

/// Matches async-profiler's frees with its mallocs, to find the blocks that are still in use at the end.
class NativeBlocks {
public:
    void add_malloc(OpenTrack& track, int32_t pid, uint64_t address, const Sample& sample, uint64_t bytes);
    void add_free(int32_t pid, uint64_t address, std::chrono::nanoseconds time);
    /// Call it after each chunk, whose events are in the order of time only within a thread.
    void settle();
    /// Adds a sample for each block that is left. If there was no free, frees were not recorded, and the
    /// track loses its metrics of what is in use.
    void finish();

private:
    struct Call {
        /// The pid and the address.
        std::pair<uint64_t, uint64_t> block;
        std::chrono::nanoseconds time{};
        /// 0 for a free.
        uint64_t bytes = 0;
        StackId stack = empty_stack;
        ThreadId thread = 0;
    };

    OpenTrack* track_ = nullptr;
    bool has_frees_ = false;
    std::vector<Call> calls_;
    tsl::robin_map<std::pair<uint64_t, uint64_t>, Call, IdHash> in_use_;
};

}  // namespace perf_java::jfr
