#include "record/samplers/native/live_profile.h"

#include <utility>

#include "profile/copier.h"

namespace perf_java {

void LiveProfile::end_jvm(LiveMemory& jvm) {
    jvm.for_each([&](const LiveMemory::Allocation& one) { left_at_end_.push_back(one); });
    jvms_.remove_if([&](const LiveMemory& one) { return &one == &jvm; });
}

Profile LiveProfile::with_live(const Profile& allocated, std::chrono::nanoseconds until) {
    tables_ = static_cast<const StackTables&>(allocated);
    counted_until_ = until;
    std::vector<Metric> metrics = metrics_;
    std::ranges::copy(allocated.metrics(), std::back_inserter(metrics));
    Profile profile = allocated.emptied(metrics, allocated.detail());

    std::vector<std::pair<Sample, std::array<uint64_t, 4>>> rows;
    rows.reserve(allocated.samples().size());
    for (size_t index = 0; index < allocated.samples().size(); ++index) {
        const std::span<const uint64_t> values = allocated.values(index);
        rows.push_back({allocated.samples()[index], {0, 0, values[0], values[1]}});
    }
    Copier copier{carried_tables_, profile};
    const auto add_row = [&](const LiveMemory::Allocation& one) {
        Sample sample = one.is_carried_over ? copier.sample(one.sample) : one.sample;
        sample.time = std::max(sample.time, profile.info.start);
        rows.push_back({sample, {one.bytes, one.objects, 0, 0}});
    };
    std::ranges::for_each(left_at_end_, add_row);
    for (LiveMemory& jvm : jvms_) {
        jvm.for_each([&](const LiveMemory::Allocation& one) {
            if (one.sample.time <= until) {
                add_row(one);
            }
        });
    }
    std::ranges::stable_sort(rows, {}, [](const auto& row) { return row.first.time; });
    for (const auto& [sample, values] : rows) {
        profile.add(sample, values);
    }
    return profile;
}

void LiveProfile::begin_period() {
    left_at_end_.clear();
    StackTables carried;
    Copier from_profile{tables_, carried};
    Copier from_carried{carried_tables_, carried};
    for (LiveMemory& jvm : jvms_) {
        jvm.forget_until(counted_until_);
        jvm.for_each([&](LiveMemory::Allocation& one) {
            one.sample =
                (std::exchange(one.is_carried_over, true) ? from_carried : from_profile).sample(one.sample);
        });
    }
    carried_tables_ = carried;
    tables_ = {};
}

}  // namespace perf_java
