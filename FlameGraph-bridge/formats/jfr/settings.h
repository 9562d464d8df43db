#pragma once

#include "formats/jfr/constants.h"
#include "profile/profile_info.h"

namespace perf_java::jfr {

/// How a chunk was recorded, and by which JVM.
///
/// The events that say so also hold the JVM's arguments. Only a few known settings are taken from them, and
/// only if they look as they should.
class Settings {
public:
    /// Whether `take` needs the events of this type.
    static bool wants(const Type& type);
    void take(const Metadata& metadata, const Constants& constants, const Type& type, const Values& values);
    /// For a chunk that has no such events, because a recording was cut up.
    void fill_gaps_from(const Settings& earlier);

    /// In nanoseconds, or 0: a `period` or a `threshold`.
    uint64_t span(std::string_view event, std::string_view name) const;
    /// Such as "100/s". Empty if the event is not throttled.
    std::string throttle(std::string_view event) const;

    /// async-profiler's own arguments.
    bool is_async_profiler() const { return has("", "version"); }
    /// What its execution samples count: "cpu", "wall" or an event of perf.
    std::string sampled_event() const;
    /// Whether it takes wall samples beside others.
    bool adds_wall() const { return has("", "wall"); }
    /// How much of the event one sample stands for, or 0.
    uint64_t interval() const;
    uint64_t wall_interval() const;
    /// How much waiting for locks it passes over between two events, or 0.
    uint64_t lock_interval() const;

    /// Only our own files say.
    Extent extent() const;

    int32_t pid = -1;
    /// Such as "JDK 21.0.2".
    std::string release;

private:
    bool has(std::string_view event, std::string_view name) const;
    std::string_view value(std::string_view event, std::string_view name) const;

    /// By "EVENT#NAME".
    std::map<std::string, std::string> values_;
};

}  // namespace perf_java::jfr
