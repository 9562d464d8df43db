#pragma once

#include <chrono>
#include <optional>
#include <vector>

#include "hotspot/vm.h"
#include "protocol/messages.h"

namespace perf_java::hotspot {

/// Finds GC pauses by looking again and again at the counters that the JVM keeps for jstat.
///
/// Each collector counts its pauses and their time, and notes when the last began and ended
/// (gc/shared/collectorCounters.cpp). So the count and the total are exact, and so is the last pause before
/// each look. If several ended between two looks, the others share the rest of the time equally, and are
/// spread evenly.
///
/// Shenandoah counts its concurrent phases there too (ShenandoahMonitoringSupport), so its pauses are taken
/// to be the safepoints during its cycles (services/runtimeService.cpp).
class GcPauseLog {
public:
    using Time = std::chrono::nanoseconds;

    GcPauseLog(const Memory& memory, const Vm& vm) : memory_{memory}, vm_{vm} {}

    /// The pauses that have ended since the last look. `clock` gives the time.
    std::vector<GcPause> look(const Clock& clock);

private:
    /// The values of one collector's counters, or their addresses.
    struct Counters {
        uint64_t count = 0;
        uint64_t time = 0;
        uint64_t last_start = 0;
        uint64_t last_end = 0;

        bool is_in_pause() const { return last_start > last_end; }
        uint64_t ended_pauses() const { return count - (is_in_pause() ? 1 : 0); }
    };
    struct Collector {
        Counters addresses;
        Counters last_values;
    };

    bool find_counters(Time now);
    Counters read(const Counters& addresses) const;
    void add_pauses(const Counters& before, const Counters& after, Time now, std::vector<GcPause>& pauses);
    void add_safepoint_pauses(bool is_collecting, Time now, std::vector<GcPause>& pauses);

    const Memory& memory_;
    const Vm& vm_;
    bool has_counters_ = false;
    std::vector<Collector> collectors_;
    /// For Shenandoah.
    std::optional<Collector> safepoints_;
    /// When the clock of the counters stood at 0, on the caller's clock.
    Time jvm_clock_start_{};
    Time last_look_{};
};

}  // namespace perf_java::hotspot
