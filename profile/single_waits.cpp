#include "profile/single_waits.h"

#include <algorithm>
#include <utility>

#include "profile/events.h"
#include "profile/totals.h"

namespace perf_java {

bool is_single_wait(const Profile& profile, size_t sample) {
    const int64_t length = profile.samples()[sample].length.count();
    // Where waits for locks are thinned, one weighs more than its length, and is a single wait all the same.
    return length > 0 && (std::cmp_equal(length, profile.weight(sample)) ||
                          !event_named(profile.info.event).measures_switches());
}

std::vector<SingleWait> single_waits(const Profile& profile) {
    const std::vector<Doing> doings = sample_doings(profile);
    std::vector<SingleWait> waits;
    // For each thread, one more than the index of its last wait.
    std::vector<size_t> lasts(profile.threads().size());
    for (const uint32_t index : samples_by_time(profile)) {
        const Sample& sample = profile.samples()[index];
        if (doings[index] == Doing::running || doings[index] == Doing::idle ||
            !is_single_wait(profile, index)) {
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
