#pragma once

#include <set>

#include "formats/jfr/write_constants.h"

namespace perf_java::jfr::writer {

/// A tick is a nanosecond, and none of the recording's is negative.
class TickClock {
public:
    explicit TickClock(Tracks tracks);

    uint64_t at(std::chrono::nanoseconds time) const {
        return static_cast<uint64_t>(time.count()) - static_cast<uint64_t>(origin_.count());
    }
    /// A sample that has no time is put at the start.
    uint64_t at(const Profile& track, const Sample& sample) const {
        return has_time(track, sample) ? at(sample.time) : start();
    }
    uint64_t start() const { return at(start_); }
    uint64_t end() const { return start() + duration_.count(); }

private:
    static bool has_time(const Profile& track, const Sample& sample) {
        return track.detail() == Detail::times || sample.is_slow_call;
    }

    std::chrono::nanoseconds start_;
    std::chrono::nanoseconds duration_;
    std::chrono::nanoseconds origin_;
};

/// Where the events of one track go.
class EventSink {
public:
    EventSink(const TickClock& its_clock, ConstantPools& its_pools, Records& records)
        : clock{its_clock}, pools{its_pools}, records_{records} {}

    /// Takes a value for each field of the type.
    template <typename... Values>
    void add(uint64_t type, const Values&... values) {
        add_copies(1, type, values...);
    }
    template <typename... Values>
    void add_copies(uint64_t copies, uint64_t type, const Values&... values) {
        if (copies > 0) {
            body_.clear();
            put_all(body_, type, values...);
            records_.add(body_, copies);
            types_.insert(type);
        }
    }

    /// Those of which it has taken an event.
    const std::set<uint64_t>& types() const { return types_; }

    const TickClock& clock;
    ConstantPools& pools;
    /// One line each, on what other tools will not see as it was.
    std::vector<std::string> notes;

private:
    Records& records_;
    std::string body_;
    std::set<uint64_t> types_;
};

/// The GC pauses, and the JVM's pid and release.
void write_jvm_events(const ProfileInfo& info, EventSink& events);

}  // namespace perf_java::jfr::writer
