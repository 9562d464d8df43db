#include "formats/perf_data/deferred_chains.h"

namespace perf_java {

void DeferredChains::hold(const PerfRecord& record, const SampleRecord& sample) {
    // Bounds the memory for a thread that never leaves the kernel.
    constexpr size_t most_samples_in_a_stay = 100'000;
    if (const Stay& last = stays_[sample.tid];
        last.cookie != sample.chain.back() || last.samples.size() == most_samples_in_a_stay) {
        release(sample.tid);
    }
    Stay& stay = stays_[sample.tid];
    stay.cookie = sample.chain.back();
    stay.samples.push_back({sample.event, record.misc, std::string{record.body}});
}

bool DeferredChains::complete(const PerfRecord& record, const PerfEvent* event) {
    ByteReader reader{record.body};
    const uint64_t cookie = reader.u64();
    ByteReader addresses{reader.array(reader.u64(), 8)};
    // The thread comes first in the fields that end each record.
    reader.u32();
    const auto tid = reader.read<pid_t>();
    if (!reader.is_good() || event == nullptr || !event->has(PERF_SAMPLE_TID)) {
        return false;
    }
    if (const auto found = stays_.find(tid); found == stays_.end() || found->second.cookie != cookie) {
        return true;
    }
    std::vector<uint64_t> user_chain{PERF_CONTEXT_USER};
    while (!addresses.rest().empty()) {
        user_chain.push_back(addresses.u64());
    }
    release(tid, user_chain);
    return true;
}

void DeferredChains::release(pid_t tid, std::span<const uint64_t> user_chain) {
    if (const auto stay = stays_.extract(tid)) {
        for (const Held& held : stay.mapped().samples) {
            SampleRecord sample =
                parse_sample({PERF_RECORD_SAMPLE, held.misc, held.body}, *held.event).value();
            // The user frames take the place of the mark and the cookie.
            std::vector<uint64_t> chain{sample.chain.begin(),
                                        sample.chain.end() - (user_chain.empty() ? 0 : 2)};
            chain.insert(chain.end(), user_chain.begin(), user_chain.end());
            sample.chain = chain;
            handle_(sample);
        }
    }
}

void DeferredChains::release_all() {
    while (!stays_.empty()) {
        release(stays_.begin()->first);
    }
}

}  // namespace perf_java
