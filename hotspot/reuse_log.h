#pragma once

#include <chrono>
#include <deque>
#include <optional>

#include "hotspot/vm.h"

namespace perf_java::hotspot {

/// When the address of a method may have come to mean another one.
///
/// That takes two steps. First the method is freed: with its class, by a collection that began after it last
/// ran, or at a safepoint, as the old version of a class that was redefined. Then a class is loaded or
/// redefined, and gets the memory. The log reads counts of all those events again and again, and keeps the
/// intervals between two checks in which each rose.
///
/// All counts but that of collections are kept for jstat (services/classLoadingService.cpp), and missing with
/// -XX:-UsePerfData. What is not counted is taken to happen at any time.
class ReuseLog {
public:
    using Time = std::chrono::nanoseconds;

    struct Reuse {
        bool by_unloading = false;
        bool by_redefinition = false;
        /// With a second safepoint, at which the methods that took the memory may have become those of an old
        /// class.
        bool by_two_redefinitions = false;

        explicit operator bool() const { return by_unloading || by_redefinition; }
    };

    ReuseLog(const Memory& memory, const Vm& vm, Clock clock);

    /// Reads the counts.
    void check();
    /// Assumes that classes were unloaded since `time`, whatever the counts say.
    void suspect_since(Time time);

    /// False with -XX:-UsePerfData.
    bool has_counts() const { return loadings_.address != 0; }
    /// When the last check began.
    Time last_check() const { return last_check_; }
    /// When a check last found an unloading, or what looks like a redefinition. The first check
    /// finds all of the JVM's past.
    Time last_risk() const { return last_risk_; }
    /// The same, or any loading that might have been part of one.
    Time last_doubt() const { return std::max(last_risk_, last_loading_); }
    /// Whether the JVM is known to have unloaded no class in the half minute before `time`, and to have
    /// redefined none in the last few seconds.
    bool is_calm_at(Time time) const { return has_counts() && calm_from_ <= time; }

    /// These read the counts first if `until` is later than the last check.
    bool may_have_unloaded(Time from, Time until);
    bool may_have_collected(Time from, Time until);
    /// Whether a class may have been loaded into memory that was freed at any time before.
    bool may_have_refilled(Time from, Time until);
    /// Whether a read at `intact` will soon be too old to count, however little happens. Another one before
    /// then shows that the method has stayed. One after that must also come before the next collection.
    bool is_about_to_lapse(Time intact, Time time) const;
    /// For a method that was in use at `alive`, and whose memory was intact at `intact`.
    Reuse possible_reuse(Time alive, Time intact, Time until);

    void forget_before(Time time);

private:
    /// From the start of one check to the end of the next.
    struct Rise {
        Time from;
        Time until;
        uint64_t value_before = 0;
        uint64_t value = 0;
    };

    struct Count {
        uint64_t address = 0;
        uint64_t value = 0;
        /// Oldest first.
        std::deque<Rise> rises;

        uint64_t most_between(Time from, Time until) const;

        /// The earliest time between the two at which it may have risen.
        std::optional<Time> first_rise(std::optional<Time> from, Time until) const;
    };

    void find_counts();
    void check_up_to(Time time);
    void note_risk(Time time, Time lasts);

    const Memory& memory_;
    const Vm& vm_;
    Clock clock_;
    Count collections_;
    Count unloadings_;
    Count safepoints_;
    Count loadings_;
    bool can_redefine_ = false;
    uint64_t checks_ = 0;
    std::string values_;
    Time last_check_ = clock_();
    Time last_risk_ = Time::min();
    /// While an agent could redefine classes.
    Time last_loading_ = Time::min();
    Time calm_from_ = Time::min();
};

}  // namespace perf_java::hotspot
