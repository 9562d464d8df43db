#pragma once

#include <chrono>
#include <cstdint>
#include <unordered_map>

#include "hotspot/code_source.h"
#include "hotspot/vm.h"

namespace perf_java::hotspot {

/// Which method a Method* stood for at which time.
///
/// When a class is unloaded, the next one may get the same addresses for all its parts, so only reading the
/// names again shows the change. That is done whenever the JVM's count of unloaded classes has moved, and
/// every few seconds besides, since redefining a class frees methods too.
class MethodHistory {
public:
    MethodHistory(const Memory& memory, const Vm& vm) : memory_{memory}, vm_{vm} {}

    /// Looks at that count, and returns whether it has moved. Call it before a run of the lookups below.
    bool check_unloading(std::chrono::nanoseconds now);

    /// The method that is there now, or null.
    JavaMethodRef current(uint64_t address);
    FoundMethod at(std::chrono::nanoseconds time, uint64_t address);

    /// Drops the methods that nothing has asked for since `time`.
    void forget_before(std::chrono::nanoseconds time);

private:
    struct Entry {
        JavaMethodRef method;
        /// When it was last read, and the `era_` then.
        std::chrono::nanoseconds read{};
        uint64_t era = 0;
        /// The method that was there before, and the time from which it cannot have been.
        JavaMethodRef earlier;
        std::chrono::nanoseconds since = std::chrono::nanoseconds::min();
        std::chrono::nanoseconds earlier_until{};
    };
    /// Classes were unloaded at some time between two checks.
    struct Unloading {
        std::chrono::nanoseconds after;
        std::chrono::nanoseconds before;
    };

    const Entry* refresh(uint64_t address);

    const Memory& memory_;
    const Vm& vm_;
    std::unordered_map<uint64_t, Entry> entries_;
    uint64_t counter_ = 0;
    uint64_t unloaded_count_ = 0;
    /// Rises with each call for reading the names again.
    uint64_t era_ = 1;
    std::chrono::nanoseconds era_start_{};
    std::chrono::nanoseconds checked_{};
    /// The recent ones, oldest first.
    std::vector<Unloading> unloadings_;
};

}  // namespace perf_java::hotspot
