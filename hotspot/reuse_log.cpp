#include "hotspot/reuse_log.h"

#include <algorithm>
#include <array>
#include <bit>
#include <utility>

namespace perf_java::hotspot {

using namespace std::chrono_literals;

/// No JVM frees a method and loads another this quickly. Where nothing is counted the longer time has to do,
/// or no method could ever be named.
constexpr auto shortest_reuse = 1ms;
constexpr auto shortest_uncounted_reuse = 20ms;

ReuseLog::ReuseLog(const Memory& memory, const Vm& vm, Clock clock)
    : memory_{memory}, vm_{vm}, clock_{std::move(clock)} {
    check();
    forget_before(Time::max());
}

void ReuseLog::find_counts() {
    CounterAddresses counters = vm_.counters(memory_);
    unloadings_.address = counters["java.cls.unloadedClasses"];
    safepoints_.address = counters["sun.rt.safepoints"];
    loadings_.address = counters["java.cls.loadedClasses"];
    // The word has `_total_full_collections` too, which alone rises for a cycle of CMS. Shenandoah may count
    // neither.
    const ObjectLayout& object = vm_.layout.object;
    if (const uint64_t heap = object.heap.read(memory_); heap != 0 && object.collections &&
                                                         collections_.address == 0 &&
                                                         vm_.flag(memory_, "UseShenandoahGC") != true) {
        collections_.address = heap + object.collections.offset;
    }
}

void ReuseLog::check() {
    const Time start = clock_();
    // A JVM that is starting has no counts yet. Looking for them takes a while, so do it ever less often.
    if (std::has_single_bit(++checks_) && (!has_counts() || collections_.address == 0)) {
        find_counts();
    }
    const std::array counts{&collections_, &unloadings_, &safepoints_, &loadings_};
    std::vector<uint64_t> addresses;
    for (const uint64_t address : {vm_.layout.object.can_redefine.offset, collections_.address,
                                   unloadings_.address, safepoints_.address, loadings_.address}) {
        if (address != 0) {
            addresses.push_back(address);
        }
    }
    memory_.gather(addresses, 8, values_);
    const Time end = clock_();
    const auto other_safepoints = [&] { return int64_t(safepoints_.value) - uint32_t(collections_.value); };
    const int64_t safepoints_before = other_safepoints();
    size_t next = 0;
    const auto take = [&](uint64_t address) {
        return address != 0 ? load<uint64_t>(values_, 8 * next++) : 0;
    };
    can_redefine_ |= uint8_t(take(vm_.layout.object.can_redefine.offset)) != 0;
    for (Count* count : counts) {
        // A JVM that has ended reads as zeros.
        if (const uint64_t value = take(count->address); value > count->value) {
            count->rises.push_back({last_check_, end, std::exchange(count->value, value), value});
            if (count == &unloadings_) {
                note_risk(end, 30s);
            }
            last_loading_ = count == &loadings_ && can_redefine_ ? end : last_loading_;
        }
    }
    // A redefinition loads a class, and then has a safepoint of its own. Any JVM's past has both.
    if (end - 1s < last_loading_ && (checks_ == 1 || other_safepoints() > safepoints_before)) {
        note_risk(end, checks_ == 1 ? 1s : 5s);
    }
    last_check_ = start;
}

void ReuseLog::check_up_to(Time time) {
    if (time > last_check_) {
        check();
    }
}

void ReuseLog::note_risk(Time time, Time lasts) {
    last_risk_ = time;
    calm_from_ = std::max(calm_from_, time + lasts);
}

void ReuseLog::suspect_since(Time time) {
    note_risk(clock_(), 30s);
    unloadings_.rises.push_back({time, last_risk_});
}

std::optional<ReuseLog::Time> ReuseLog::Count::first_rise(std::optional<Time> from, Time until) const {
    const auto rise = from ? std::ranges::upper_bound(rises, *from, {}, &Rise::until) : rises.end();
    return rise != rises.end() && rise->from < until ? std::optional{std::max(*from, rise->from)}
                                                     : std::nullopt;
}

uint64_t ReuseLog::Count::most_between(Time from, Time until) const {
    const auto first = std::ranges::upper_bound(rises, from, {}, &Rise::until);
    const auto end = std::ranges::lower_bound(rises, until, {}, &Rise::from);
    return first < end ? std::prev(end)->value - first->value_before : 0;
}

bool ReuseLog::may_have_unloaded(Time from, Time until) {
    check_up_to(until);
    return unloadings_.first_rise(from, until).has_value();
}

bool ReuseLog::may_have_collected(Time from, Time until) {
    check_up_to(until);
    return collections_.address == 0 || collections_.first_rise(from, until).has_value();
}

bool ReuseLog::may_have_refilled(Time from, Time until) {
    check_up_to(until);
    return last_doubt() != Time::min() && loadings_.first_rise(from, until);
}

bool ReuseLog::is_about_to_lapse(Time intact, Time time) const {
    return !has_counts() && (can_redefine_ || collections_.address == 0) &&
           time - intact > shortest_uncounted_reuse / 2;
}

ReuseLog::Reuse ReuseLog::possible_reuse(Time alive, Time intact, Time until) {
    if (until - shortest_reuse < alive || until <= intact) {
        return {};
    }
    check_up_to(until);
    const std::optional<Time> collection =
        collections_.address != 0 ? collections_.first_rise(alive, until - shortest_reuse) : alive;
    if (!has_counts()) {
        const bool is_long = until - intact > shortest_uncounted_reuse;
        return {collection && (is_long || collections_.address != 0), can_redefine_ && is_long,
                can_redefine_ && is_long};
    }
    const auto is_followed_by_loading = [&](std::optional<Time> freeing) {
        return freeing && loadings_.first_rise(std::max(*freeing, intact), until);
    };
    const bool by_redefinition =
        can_redefine_ && is_followed_by_loading(safepoints_.first_rise(alive, until));
    return {is_followed_by_loading(unloadings_.first_rise(collection, until)), by_redefinition,
            by_redefinition && safepoints_.most_between(alive, until) > 1};
}

void ReuseLog::forget_before(Time time) {
    for (Count* count : {&collections_, &unloadings_, &safepoints_, &loadings_}) {
        std::erase_if(count->rises, [&](const auto& rise) { return rise.until < time; });
    }
}

}  // namespace perf_java::hotspot
