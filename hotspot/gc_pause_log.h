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
/// each look. Earlier ones since the look before get equal lengths and distances.
///
/// Shenandoah counts its concurrent phases there too. Its pauses are the safepoints during its cycles.
class GcPauseLog {
public:
    using Time = std::chrono::nanoseconds;

    GcPauseLog(const Memory& memory, const Vm& vm) : memory_{memory}, vm_{vm} {}

    /// The pauses that have ended since the last look. `clock` gives the time.
    std::vector<GcPause> look(const Clock& clock);

private:
    /// The values of one collector's counters, or their addresses.
    struct Tally {
        uint64_t count = 0;
        uint64_t time = 0;
        uint64_t last_start = 0;
        uint64_t last_end = 0;

        bool is_in_pause() const { return last_start > last_end; }
        uint64_t ended() const { return count - (is_in_pause() ? 1 : 0); }
    };
    struct Collector {
        Tally addresses;
        Tally known;
    };

    bool find_counters(Time now);
    Tally read(const Tally& addresses) const;
    void add_pauses(const Tally& before, const Tally& after, Time now, std::vector<GcPause>& pauses);
    void add_safepoints(bool is_collecting, Time now, std::vector<GcPause>& pauses);

    const Memory& memory_;
    const Vm& vm_;
    bool has_counters_ = false;
    std::vector<Collector> collectors_;
    /// For Shenandoah.
    std::optional<Collector> safepoints_;
    /// When the JVM's clock stood at 0.
    Time origin_{};
    Time last_look_{};
};

}  // namespace perf_java::hotspot
