#include "hotspot/gc_pause_log.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <utility>

namespace perf_java::hotspot {
namespace {

/// On Linux the counters' ticks are nanoseconds. The bound keeps sums of garbage from overflowing.
GcPauseLog::Time from_ticks(uint64_t ticks) {
    return GcPauseLog::Time{ticks % (uint64_t{1} << 60)};
}

/// Adds `count` pauses that take `total` together, between the two times as far as they fit.
void spread_pauses(int64_t count, GcPauseLog::Time total, GcPauseLog::Time from, GcPauseLog::Time until,
                   std::vector<GcPause>& pauses) {
    constexpr int64_t most_in_one_look = 10'000;
    count = std::clamp<int64_t>(count, 1, most_in_one_look);
    const GcPauseLog::Time length = total / count;
    const GcPauseLog::Time gap = std::max<GcPauseLog::Time>(until - from - total, {}) / (count + 1);
    for (int64_t left = count; left > 0; left--) {
        pauses.push_back({until - left * (gap + length), length});
    }
}

}  // namespace

GcPauseLog::Counters GcPauseLog::read(const Counters& addresses) const {
    std::string bytes;
    memory_.gather(std::array{addresses.count, addresses.time, addresses.last_start, addresses.last_end}, 8,
                   bytes);
    return load<Counters>(bytes, 0);
}

bool GcPauseLog::find_counters(Time now) {
    CounterAddresses counters = vm_.counters(memory_);
    // Once the JVM has started, this is a date a moment after its clock began
    // (Management::record_vm_startup_time in services/management.cpp). The bound is against garbage.
    const std::chrono::milliseconds date{memory_.word(counters["sun.rt.createVmBeginTime"]) %
                                         (uint64_t{1} << 42)};
    if (date.count() == 0) {
        return false;
    }
    jvm_clock_start_ = now - (std::chrono::system_clock::now().time_since_epoch() - date);

    constexpr int most_collectors = 4;
    for (int number = 0; number < most_collectors; number++) {
        const auto address_of = [&](const char* name) {
            return counters[fmt::format("sun.gc.collector.{}.{}", number, name)];
        };
        const std::string name = memory_.text(address_of("name"));
        // The counters of that name repeat some pauses of the collector "CMS".
        if (!name.empty() && !name.starts_with("CMS stop-the-world")) {
            const Counters addresses{address_of("invocations"), address_of("time"),
                                     address_of("lastEntryTime"), address_of("lastExitTime")};
            collectors_.push_back({addresses, read(addresses)});
        }
        if (name.starts_with("Shenandoah")) {
            const Counters addresses{counters["sun.rt.safepoints"], counters["sun.rt.safepointTime"]};
            safepoints_ = {addresses, read(addresses)};
        }
    }
    return true;
}

void GcPauseLog::add_pauses(const Counters& before, const Counters& after, Time now,
                            std::vector<GcPause>& pauses) {
    // The host's date may have been changed since the JVM started. The last pause ended between the two
    // looks, so that corrects the estimate.
    const Time last_end = from_ticks(after.last_end);
    jvm_clock_start_ = std::min(std::max(jvm_clock_start_, last_look_ - last_end), now - last_end);

    const auto count = static_cast<int64_t>(after.ended_pauses() - before.ended_pauses());
    const Time total = from_ticks(after.time - before.time);
    // The next pause has replaced the last one's start if it is under way.
    const Time length = count <= 1 ? total
                        : after.is_in_pause()
                            ? total / count
                            : std::min(total, from_ticks(after.last_end - after.last_start));
    const Time start = jvm_clock_start_ + last_end - length;
    pauses.push_back({start, length});
    if (count > 1) {
        spread_pauses(count - 1, total - length, last_look_, start, pauses);
    }
}

void GcPauseLog::add_safepoint_pauses(bool is_collecting, Time now, std::vector<GcPause>& pauses) {
    const Counters after = read(safepoints_->addresses);
    if (after.time > safepoints_->last_values.time) {
        const Counters before = std::exchange(safepoints_->last_values, after);
        if (is_collecting) {
            spread_pauses(static_cast<int64_t>(after.count - before.count),
                          from_ticks(after.time - before.time), last_look_, now, pauses);
        }
    }
}

std::vector<GcPause> GcPauseLog::look(const Clock& clock) {
    const Time start = clock();
    std::vector<GcPause> pauses;
    if (!has_counters_) {
        has_counters_ = find_counters(start);
        last_look_ = start;
        return pauses;
    }
    bool is_collecting = false;
    for (Collector& collector : collectors_) {
        const Counters after = read(collector.addresses);
        is_collecting |= after.is_in_pause();
        // TraceCollectorStats adds a pause's time last, so a pause is over once that has risen.
        if (after.time > collector.last_values.time && after.last_end > collector.last_values.last_end) {
            is_collecting = true;
            if (!safepoints_) {
                add_pauses(collector.last_values, after, clock(), pauses);
            }
            collector.last_values = after;
        }
    }
    if (safepoints_) {
        add_safepoint_pauses(is_collecting, clock(), pauses);
    }
    last_look_ = start;
    std::ranges::sort(pauses, {}, &GcPause::start);
    return pauses;
}

}  // namespace perf_java::hotspot
