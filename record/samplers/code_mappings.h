#pragma once

#include <chrono>
#include <mutex>
#include <thread>
#include <vector>

#include "os/mappings.h"

namespace perf_java {

/// Keeps up with where a running process has code, for a sampler that is not told by the kernel.
///
/// A library that is unloaded leaves its address to the next. Which of the two ran is not known for the time
/// between two looks, so that time has `unknown_library_name`, and a thread looks thousands of times a
/// second while libraries come and go.
class CodeMappings {
public:
    struct Change {
        /// From when it holds. 0 for what was there at first.
        std::chrono::nanoseconds time{};
        Mapping mapping;
    };

    /// It looks often until `watched_until`, as befits a JVM that is starting.
    CodeMappings(pid_t pid, std::chrono::nanoseconds watched_until)
        : pid_{pid}, watched_until_{watched_until} {}

    /// The executable mappings that are new since the last call. `library_pages` is as in a snapshot.
    /// With thousands of threads the list is slow to read, so calls take a thousandth of the time at most, or
    /// a tenth while libraries are being loaded.
    std::vector<Change> changes(uint64_t library_pages);

private:
    void look(uint64_t library_pages);
    void take_in(std::vector<Mapping> now, std::chrono::nanoseconds start, std::chrono::nanoseconds end);
    void watch_closely();
    void find_lost_libraries(std::chrono::nanoseconds now);
    bool may_be_unloaded(const Mapping& mapping) const;

    pid_t pid_;
    std::mutex mutex_;
    std::vector<Change> changes_;
    /// The executable ones, by address.
    std::vector<Mapping> known_;
    /// The libraries that came during the recording, or are not the system's.
    std::vector<Mapping> newcomers_;
    /// Those that were gone just before the last read.
    std::vector<Mapping> lost_;
    std::string jdk_folder_;
    uint64_t library_pages_ = 0;
    std::chrono::nanoseconds last_read_{};
    std::chrono::nanoseconds cost_{};
    /// When the reads so far will have taken a tenth of the time.
    std::chrono::nanoseconds paid_until_{};
    /// When all of `known_`, and when all of `newcomers_`, were last found in their places.
    std::chrono::nanoseconds known_seen_{};
    std::chrono::nanoseconds newcomers_seen_{};
    std::chrono::nanoseconds watched_until_;
    std::chrono::nanoseconds last_loss_{};
    bool awaits_successor_ = false;
    bool is_watching_ = false;
    std::jthread watcher_;
};

}  // namespace perf_java
