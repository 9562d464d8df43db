#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "jit/method.h"

/// What libhprof.so knows of threads, and the file tells.
namespace perf_java::hprof {

/// As the file shows it. 0 is no thread.
using ThreadNumber = uint32_t;

/// A program may have millions of virtual threads, so they share one number. The others follow it.
constexpr ThreadNumber virtual_threads = 200000;

struct ThreadStart {
    ThreadNumber number = 0;
    /// Java's id, as `Thread.getId` gives it. 0 for the one entry that stands for all virtual threads.
    uint64_t java_id = 0;
    std::string name;
    std::string group;
    std::string parent_group;
    /// The kernel's id. 0 for a thread that ran before the library could listen.
    int32_t tid = 0;
};

inline ThreadStart start_of_virtual_threads() {
    return {virtual_threads, 0, "virtual threads", "VirtualThreads", "system"};
}

/// The start or the end of an `Object.wait`.
struct WaitLine {
    ThreadNumber thread = 0;
    std::string class_signature;
    bool has_ended = false;
    /// The timeout at the start, and the time waited at the end.
    uint64_t milliseconds = 0;
};

struct TraceFrame {
    static constexpr int32_t unknown_line = 0;
    static constexpr int32_t native_method = -1;

    /// Its `first_line` is ignored.
    Method method;
    int32_t line = unknown_line;

    auto operator<=>(const TraceFrame&) const = default;
};

struct MonitorUse {
    std::string class_signature;
    /// 0 if no platform thread was seen to hold it.
    ThreadNumber owner = 0;
    /// 0 if it is not known.
    uint32_t entry_count = 0;
    std::vector<ThreadNumber> entering;
    std::vector<ThreadNumber> awaiting_notice;
};

}  // namespace perf_java::hprof
