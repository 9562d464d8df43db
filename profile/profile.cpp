#include "profile/profile.h"

#include <fmt/core.h>

#include "os/error.h"
#include "protocol/latency.h"

namespace perf_java {

Profile::Profile(std::vector<Metric> metrics, Detail detail, StackTables tables)
    : StackTables{std::move(tables)},
      metrics_{std::move(metrics)},
      detail_{detail},
      totals_(metrics_.size()) {}

void Profile::add(const Sample& sample, std::span<const uint64_t> values) {
    size_t index = samples_.size();
    const bool keeps_time = detail_ != Detail::totals || sample.is_slow_call;
    if (!keeps_time && sample.age == Age{}) {
        const uint64_t key = key_of(sample);
        index = sample.latency.count() == 0
                    ? sample_ids_.find_or_set(key, index)
                    : call_sample_ids_.try_emplace({key, latency_class(sample.latency.count())}, index)
                          .first->second;
    }
    if (index == samples_.size()) {
        Sample& kept = samples_.emplace_back(sample);
        if (!keeps_time) {
            kept.time = kept.length = {};
        }
        values_.resize(samples_.size() * metrics_.size());
    } else if (sample.latency.count() != 0) {
        samples_[index].latency = std::max(samples_[index].latency, sample.latency);
    }
    for (size_t metric = 0; metric < metrics_.size(); ++metric) {
        if (__builtin_add_overflow(totals_[metric], values[metric], &totals_[metric])) {
            throw Error{fmt::format("The profile's {} add up to more than 2^64", metrics_[metric].unit),
                        "Scale the counts down, or split the input."};
        }
        values_[index * metrics_.size() + metric] += values[metric];
    }
}

Profile Profile::emptied(std::vector<Metric> metrics, Detail detail) const {
    Profile empty{std::move(metrics), detail, *this};
    empty.info = info;
    return empty;
}

}  // namespace perf_java
