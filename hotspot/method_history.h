#pragma once

#include <chrono>
#include <cstdint>
#include <unordered_map>

#include "hotspot/code_source.h"
#include "hotspot/unload_log.h"

namespace perf_java::hotspot {

/// Which method a Method* stood for at which time.
///
/// When a class is unloaded, the next one may get the same addresses for all its parts, so only reading the
/// names again shows the change. That is done once in each of the log's eras.
class MethodHistory {
public:
    MethodHistory(const Memory& memory, const Vm& vm, UnloadLog& log, Clock clock)
        : memory_{memory}, vm_{vm}, log_{log}, clock_{std::move(clock)} {}

    /// The method that was there at the log's last check, or null.
    JavaMethodRef current(uint64_t address);
    /// The method that was there at `time`, or null if that is not certain.
    FoundMethod at(std::chrono::nanoseconds time, uint64_t address);

    /// Drops the methods that nothing has asked for since `time`.
    void forget_before(std::chrono::nanoseconds time);

private:
    struct Entry {
        /// What the last read found, which may be no method, and the method that was there before.
        FoundMethod latest;
        FoundMethod earlier;
        uint64_t era = 0;
    };

    const Entry* refresh(uint64_t address);

    const Memory& memory_;
    const Vm& vm_;
    UnloadLog& log_;
    Clock clock_;
    std::unordered_map<uint64_t, Entry> entries_;
    /// Used only while no classes go, since it would outlast an unloading that has not been noticed yet.
    KnownClasses classes_;
    uint64_t era_of_classes_ = 0;
};

}  // namespace perf_java::hotspot
