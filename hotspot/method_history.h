#pragma once

#include <unordered_map>

#include "hotspot/code_source.h"
#include "hotspot/java_heap.h"
#include "hotspot/reuse_log.h"

namespace perf_java::hotspot {

/// Which method a Method* stood for at which time.
///
/// A method is read some time after its sample, and by then another may have its address. Even all its other
/// parts may lie where the first one's did, so only the times tell. A read counts for a sample if the log
/// shows no chance of a reuse between the two. Otherwise the method has no name, and `last_trouble` says that
/// samples should come sooner.
class MethodHistory {
public:
    using Time = std::chrono::nanoseconds;

    /// `heap` may be null.
    MethodHistory(const Memory& memory, const Vm& vm, const JavaHeap* heap, ReuseLog& log, Clock clock)
        : memory_{memory}, vm_{vm}, heap_{heap}, log_{log}, clock_{std::move(clock)} {}

    /// For a method that compiled code holds on to at this moment. Null if it cannot be read.
    JavaMethodRef current(uint64_t address);

    /// The method that was in use there at `time`, or null if that is not certain.
    FoundMethod at(Time time, uint64_t address);

    /// When an address was last found to have changed its method, or a read came too late.
    Time last_trouble() const { return last_trouble_; }

    /// Drops the methods that nothing has asked for since `time`.
    void forget_before(Time time);

private:
    struct Version {
        JavaMethodRef method;
        /// It was read at the last of these times, and lay there for all of them.
        TimeSpan seen;
        /// The last time at which it is known to have been in use. Its memory may be intact long after its
        /// end.
        Time alive = Time::min();
    };

    struct Entry {
        Version latest;
        Version earlier;
    };

    bool has_stayed(const Version& version, Time time);
    bool was_there_before_read(const Version& version, Time time);
    Entry* read_again(uint64_t address);

    const Memory& memory_;
    const Vm& vm_;
    const JavaHeap* heap_;
    ReuseLog& log_;
    Clock clock_;
    std::unordered_map<uint64_t, Entry> entries_;
    /// Used only while no classes go, since it would outlast an unloading that has not been noticed yet.
    KnownClasses classes_;
    Time doubt_before_classes_ = Time::min();
    Time last_trouble_ = Time::min();
};

}  // namespace perf_java::hotspot
