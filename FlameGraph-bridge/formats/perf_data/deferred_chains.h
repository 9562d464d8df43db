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
    /// For a thread that has ended.
    void give_up(pid_t tid);
    void give_up_all();

private:
    struct Held {
        const PerfEvent* event;
        uint16_t misc;
        std::vector<uint64_t> body;

        SampleRecord sample() const;
    };
    /// The samples of one thread's one stay in the kernel.
    struct Stay {
        uint64_t cookie = 0;
        std::vector<Held> samples;
    };

    std::function<void(const SampleRecord&)> handle_;
    std::map<pid_t, Stay> stays_;
};

}  // namespace perf_java
