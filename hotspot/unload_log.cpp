#include "hotspot/unload_log.h"

#include <algorithm>
#include <bit>
#include <utility>

namespace perf_java::hotspot {

using namespace std::chrono_literals;

UnloadLog::UnloadLog(const Memory& memory, const Vm& vm, Clock clock)
    : memory_{memory}, vm_{vm}, clock_{std::move(clock)} {
    check();
    changes_.clear();
    loaded_at_era_start_ = loaded_.value;
}

bool UnloadLog::has_risen(Count& count) {
    const uint64_t before = count.value;
    count.value = std::max(before, memory_.word(count.address));
    return count.value != before;
}

void UnloadLog::check() {
    constexpr auto longest_era = 5s;
    constexpr auto longest_era_without_counts = 100ms;
    const Time start = clock_();
    // No address gets another method unless a class is loaded, and the JVM counts a redefinition as that too.
    if (has_counts() ? start - longest_era > era_start_ && loaded_.value != loaded_at_era_start_
                     : start - longest_era_without_counts > era_start_) {
        era_start_ = start;
        loaded_at_era_start_ = loaded_.value;
        // A JVM that is starting has no counts yet. Looking for them takes a while, so do it ever less often.
        if (!has_counts() && std::has_single_bit(era_)) {
            CounterAddresses counters = vm_.counters(memory_);
            unloaded_.address = counters["java.cls.unloadedClasses"];
            loaded_.address = counters["java.cls.loadedClasses"];
        }
        era_++;
    }
    const bool has_loaded = has_risen(loaded_);
    const bool has_unloaded = has_risen(unloaded_);
    // A loading matters only soon after an unloading, when it may get the freed memory.
    if (has_unloaded || (has_loaded && start - longest_era < last_unloading_)) {
        add({last_check_, clock_(), has_unloaded, has_loaded});
    }
    last_check_ = start;
}

void UnloadLog::suspect_since(Time time) {
    add({time, clock_(), true, true});
}

void UnloadLog::add(const Change& change) {
    changes_.push_back(change);
    last_unloading_ = change.has_unloaded ? change.until : last_unloading_;
    era_++;
}

bool UnloadLog::any_between(Time from, Time until, const std::function<bool(const Change&)>& matches) {
    if (until > last_check_) {
        check();
    }
    const auto first = std::ranges::upper_bound(changes_, from, {}, &Change::until);
    return std::any_of(first, changes_.end(),
                       [&](const Change& change) { return change.from < until && matches(change); });
}

bool UnloadLog::may_have_unloaded(Time from, Time until) {
    return any_between(from, until, &Change::has_unloaded);
}

bool UnloadLog::may_have_unloaded_then_loaded(Time from, Time until) {
    bool has_unloaded = false;
    return any_between(from, until, [&](const Change& change) {
        has_unloaded |= change.has_unloaded;
        return has_unloaded && change.has_loaded;
    });
}

bool UnloadLog::may_have_reused(Time from, Time until) {
    return any_between(from, until, [](const Change&) { return true; });
}

void UnloadLog::forget_before(Time time) {
    std::erase_if(changes_, [&](const Change& change) { return change.until < time; });
}

}  // namespace perf_java::hotspot
