#include "formats/jfr/native_blocks.h"

#include <algorithm>
#include <ranges>

namespace perf_java::jfr {

void NativeBlocks::add_malloc(OpenTrack& track, int32_t pid, uint64_t address, const Sample& sample,
                              uint64_t bytes) {
    track_ = &track;
    calls_.push_back({{pid, address}, sample.time, bytes, sample.stack, sample.thread});
}

void NativeBlocks::add_free(int32_t pid, uint64_t address, std::chrono::nanoseconds time) {
    has_frees_ = true;
    calls_.push_back({{pid, address}, time});
}

void NativeBlocks::settle() {
    std::ranges::stable_sort(calls_, {}, &Call::time);
    for (const Call& call : calls_) {
        if (call.bytes > 0) {
            in_use_[call.block] = call;
        } else {
            in_use_.erase(call.block);
        }
    }
    calls_.clear();
}

void NativeBlocks::finish() {
    if (track_ == nullptr) {
        return;
    }
    if (!has_frees_) {
        track_->unknown_metrics |= 0b1100;
        return;
    }
    std::ranges::copy(std::views::values(in_use_), std::back_inserter(calls_));
    std::ranges::sort(calls_, {}, [](const Call& call) { return std::pair{call.time, call.block}; });
    for (const Call& call : calls_) {
        track_->profile.add({call.stack, call.thread, call.time},
                            std::array<uint64_t, 4>{0, 0, call.bytes, 1});
    }
}

}  // namespace perf_java::jfr
