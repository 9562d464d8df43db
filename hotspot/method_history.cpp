#include "hotspot/method_history.h"

#include <algorithm>
#include <utility>

namespace perf_java::hotspot {

using namespace std::chrono_literals;

bool MethodHistory::has_stayed(const Version& version, Time time) {
    return version.method && time >= version.seen.from &&
           !log_.possible_reuse(version.alive, version.seen.until, time);
}

/// The parts of a freed method are seldom reused by one of another shape, and a walk checks that the bytecode
/// pointer fits. So a class that can have no predecessor of its own shape is taken to have been there.
bool MethodHistory::was_there_before_read(const Version& version, Time time) {
    const ReuseLog::Reuse reuse = log_.possible_reuse(time, time, version.seen.from);
    if (!reuse) {
        return true;
    }
    const ClassStanding standing =
        heap_ != nullptr && heap_->is_ready() ? heap_->standing(version.method->holder) : ClassStanding{};
    return (!reuse.by_unloading || standing.is_never_unloaded) &&
           (!reuse.by_redefinition || standing.is_linked) &&
           (!reuse.by_two_redefinitions || standing.was_never_redefined);
}

/// Null if the address holds no method.
MethodHistory::Entry* MethodHistory::read_again(uint64_t address) {
    const bool is_calm = log_.is_calm_at(clock_());
    if (std::exchange(doubt_before_classes_, log_.last_doubt()) != log_.last_doubt()) {
        classes_ = {};
    }
    JavaMethod method;
    if (!MethodReader{memory_, vm_.layout, is_calm ? &classes_ : nullptr}.read(address, method)) {
        return nullptr;
    }
    const Time now = clock_();
    Entry& entry = entries_[address];
    Version& latest = entry.latest;
    const bool is_same = latest.method && *latest.method == method;
    // The same method before and after has been there all the while, unless two are known to take turns.
    if (is_same && (!entry.earlier.method || has_stayed(latest, now))) {
        latest.seen.until = now;
        return &entry;
    }
    JavaMethodRef found = is_same ? latest.method : std::make_shared<JavaMethod>(std::move(method));
    last_trouble_ = latest.method && !is_same ? now : last_trouble_;
    entry.earlier = std::exchange(latest, {std::move(found), {now, now}});
    return &entry;
}

JavaMethodRef MethodHistory::current(uint64_t address) {
    const auto known = entries_.find(address);
    Entry* entry = known != entries_.end() && has_stayed(known->second.latest, log_.last_check())
                       ? &known->second
                       : read_again(address);
    if (entry == nullptr) {
        return nullptr;
    }
    // Code is copied soon after it was compiled or has run.
    entry->latest.alive = std::max(entry->latest.alive, clock_() - 1s);
    return entry->latest.method;
}

FoundMethod MethodHistory::at(Time time, uint64_t address) {
    const auto take = [&](Version& version) {
        version.alive = std::max(version.alive, time);
        const Time checked = log_.last_check();
        const bool holds =
            has_stayed(version, checked) && !log_.may_have_refilled(version.seen.until, checked);
        return FoundMethod{version.method,
                           {time, std::max({time, version.seen.until, holds ? checked : time})}};
    };
    if (const auto known = entries_.find(address); known != entries_.end()) {
        auto& [latest, earlier] = known->second;
        // A walk may have asked about a stale word, and so made a method seem alive after its end.
        if (time > latest.seen.until && (log_.may_have_refilled(latest.seen.until, time) ||
                                         log_.is_about_to_lapse(latest.seen.until, time))) {
            read_again(address);
        }
        if (has_stayed(latest, time)) {
            return take(latest);
        }
        if (time < latest.seen.from && has_stayed(earlier, time) &&
            (time <= earlier.seen.until || log_.possible_reuse(time, time, latest.seen.from))) {
            return take(earlier);
        }
        if (time < latest.seen.from && was_there_before_read(latest, time)) {
            return take(latest);
        }
    }
    Entry* entry = read_again(address);
    if (entry != nullptr &&
        (entry->latest.seen.contains(time) || was_there_before_read(entry->latest, time))) {
        return take(entry->latest);
    }
    // A walk also asks about words that are no methods at all.
    last_trouble_ = entries_.contains(address) ? clock_() : last_trouble_;
    return {nullptr, {time, time}};
}

void MethodHistory::forget_before(Time time) {
    std::erase_if(entries_, [&](const auto& entry) {
        return std::max(entry.second.latest.alive, entry.second.latest.seen.until) < time;
    });
}

}  // namespace perf_java::hotspot
