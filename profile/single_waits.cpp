#include "profile/single_waits.h"

#include <algorithm>
#include <utility>

#include "profile/events.h"
#include "profile/totals.h"

namespace perf_java {

std::vector<bool> samples_of_single_waits(const Profile& profile) {
    // Where waits for locks are thinned, one weighs more than its length, and is a single wait all the same.
    const Event& event = event_named(profile.info.event);
    const bool has_sums = event.measures_switches() && !event.is_only_read;
    std::vector<bool> singles(profile.samples().size());
    for (size_t index = 0; index < singles.size(); ++index) {
        const int64_t length = profile.samples()[index].length.count();
        singles[index] = length > 0 && (!has_sums || std::cmp_equal(length, profile.weight(index)));
    }
    return singles;
}

std::vector<SingleWait> single_waits(const Profile& profile) {
    const std::vector<Doing> doings = sample_doings(profile);
    const std::vector<bool> singles = samples_of_single_waits(profile);
    std::vector<SingleWait> waits;
    // For each thread, one more than the index of its last wait.
    std::vector<size_t> lasts(profile.threads().size());
    for (const uint32_t index : samples_by_time(profile)) {
        const Sample& sample = profile.samples()[index];
        if (doings[index] == Doing::running || doings[index] == Doing::idle || !singles[index]) {
            continue;
        }
        Sample* last = lasts[sample.thread] == 0 ? nullptr : &waits[lasts[sample.thread] - 1].sample;
        if (last != nullptr && last->stack == sample.stack && sample.time - last->time == last->length) {
            last->length += sample.length;
        } else {
            waits.push_back({sample, doings[index]});
            lasts[sample.thread] = waits.size();
        }
    }
    std::ranges::stable_sort(waits, std::greater{},
                             [](const SingleWait& wait) { return wait.sample.length; });
    return waits;
}

}  // namespace perf_java
