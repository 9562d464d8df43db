#pragma once

#include <chrono>
#include <cstdint>
#include <deque>
#include <functional>

#include "hotspot/vm.h"

namespace perf_java::hotspot {

/// When the JVM may have unloaded classes, from the counts that it keeps for jstat.
///
/// The next class may get the very addresses of an unloaded one, for its methods and for their code. So what
/// is read after a sample is known to be what ran only if no unloading lies between the two. The log reads
/// the counts of loaded and unloaded classes (services/classLoadingService.cpp) again and again, and keeps
/// the intervals between two checks in which they rose.
class UnloadLog {
public:
    using Time = std::chrono::nanoseconds;

    UnloadLog(const Memory& memory, const Vm& vm, Clock clock);

    /// Reads the counts.
    void check();
    /// Assumes that classes were unloaded and others loaded since `time`, whatever the counts say.
    void suspect_since(Time time);

    /// False with -XX:-UsePerfData.
    bool has_counts() const { return unloaded_.address != 0; }
    /// When the last check began.
    Time last_check() const { return last_check_; }
    /// The time of the last check that found an unloading. One before the first check counts too.
    Time last_unloading() const { return last_unloading_; }
    /// Whether the JVM is known to have unloaded no class in the half minute before `time`.
    bool is_calm_at(Time time) const {
        return has_counts() && last_unloading_ + std::chrono::seconds{30} <= time;
    }
    /// Rises whenever a Method* may have come to mean another method. It also rises every few seconds, since
    /// redefining a class frees methods too, and no count shows that.
    uint64_t era() const { return era_; }

    /// These ask about the time from `from` to `until`. They read the counts first if `until` is later than
    /// the last check.
    bool may_have_unloaded(Time from, Time until);
    bool may_have_unloaded_then_loaded(Time from, Time until);
    /// Also true for a loading soon after an earlier unloading, whose memory is freed some time later.
    bool may_have_reused(Time from, Time until);

    void forget_before(Time time);

private:
    struct Count {
        uint64_t address = 0;
        uint64_t value = 0;
    };
    /// What happened between two checks.
    struct Change {
        Time from;
        Time until;
        bool has_unloaded;
        bool has_loaded;
    };

    bool has_risen(Count& count);
    void add(const Change& change);
    bool any_between(Time from, Time until, const std::function<bool(const Change&)>& matches);

    const Memory& memory_;
    const Vm& vm_;
    Clock clock_;
    Count unloaded_;
    Count loaded_;
    Time last_check_ = clock_();
    uint64_t loaded_at_era_start_ = 0;
    Time last_unloading_ = Time::min();
    uint64_t era_ = 1;
    Time era_start_ = Time::min();
    /// Oldest first.
    std::deque<Change> changes_;
};

}  // namespace perf_java::hotspot
