#pragma once

#include <functional>
#include <map>
#include <vector>

#include "formats/perf_data/records.h"

namespace perf_java {

/// PERF_RECORD_CALLCHAIN_DEFERRED and PERF_CONTEXT_USER_DEFERRED, which are newer than our
/// linux/perf_event.h.
constexpr uint32_t deferred_chain_record = 22;
constexpr uint64_t deferred_user_context = -640;

/// Whether the sample's chain ends in a cookie in place of its user frames.
inline bool is_deferred(const SampleRecord& sample) {
    return sample.chain.size() >= 2 && sample.chain[sample.chain.size() - 2] == deferred_user_context;
}

/// Joins the two halves of the stacks of `perf record --call-graph fp,defer`.
///
/// The kernel walks the user's stack only when the thread returns from the kernel, once for all the samples
/// since it entered. That chain comes in a record of its own, with their cookie.
class DeferredChains {
public:
    /// `handle` gets each sample that was held. One whose user frames never came is still `is_deferred`.
    explicit DeferredChains(std::function<void(const SampleRecord&)> handle) : handle_{std::move(handle)} {}

    /// `sample` is what `record` says, and is deferred.
    void hold(const PerfRecord& record, const SampleRecord& sample);
    /// Takes a record of the type above. False if it is damaged.
    bool complete(const PerfRecord& record, const PerfEvent* event);
    /// Hands over what a thread has waiting. Without its user frames, that is for a thread that has ended.
    void release(pid_t tid, std::span<const uint64_t> user_chain = {});
    void release_all();

private:
    struct Held {
        const PerfEvent* event;
        uint16_t misc;
        /// Too long to lie inside the string, so it is aligned as the heap is.
        std::string body;
    };
    /// The samples of a thread since it last entered the kernel.
    struct Stay {
        uint64_t cookie = 0;
        std::vector<Held> samples;
    };

    std::function<void(const SampleRecord&)> handle_;
    std::map<pid_t, Stay> stays_;
};

}  // namespace perf_java
