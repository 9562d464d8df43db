#include "formats/perf_data/deferred_chains.h"

#include "os/bytes.h"

namespace perf_java {

SampleRecord DeferredChains::Held::sample() const {
    const std::string_view bytes{reinterpret_cast<const char*>(body.data()), 8 * body.size()};
    return parse_sample({PERF_RECORD_SAMPLE, misc, bytes}, *event).value();
}

void DeferredChains::hold(const PerfRecord& record, const SampleRecord& sample) {
    // Bounds the memory for a thread that never leaves the kernel.
    constexpr size_t most_samples_in_a_stay = 100'000;
    if (const Stay& last = stays_[sample.tid];
        last.cookie != sample.chain.back() || last.samples.size() == most_samples_in_a_stay) {
        give_up(sample.tid);
    }
    Stay& stay = stays_[sample.tid];
    stay.cookie = sample.chain.back();
    Held& held = stay.samples.emplace_back(
        Held{sample.event, record.misc, std::vector<uint64_t>((record.body.size() + 7) / 8)});
    record.body.copy(reinterpret_cast<char*>(held.body.data()), record.body.size());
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
    const Stay stay = std::move(stays_.extract(tid).mapped());
    for (const Held& held : stay.samples) {
        SampleRecord sample = held.sample();
        std::vector<uint64_t> chain{sample.chain.begin(), sample.chain.end() - 2};
        chain.insert(chain.end(), user_chain.begin(), user_chain.end());
        sample.chain = chain;
        handle_(sample);
    }
    return true;
}

void DeferredChains::give_up(pid_t tid) {
    if (const auto stay = stays_.extract(tid)) {
        for (const Held& held : stay.mapped().samples) {
            handle_(held.sample());
        }
    }
}

void DeferredChains::give_up_all() {
    while (!stays_.empty()) {
        give_up(stays_.begin()->first);
    }
}

}  // namespace perf_java
