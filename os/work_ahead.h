#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace perf_java {

/// Fills a ring of the caller's slots on a second thread, while the caller uses the ones before. Without a
/// processor or a thread for that, each is filled when it is asked for.
class WorkAhead {
public:
    /// `fill` gives false once there is no more. It is not called before the first `next`.
    WorkAhead(size_t slots, std::function<bool(size_t slot)> fill) : slots_{slots}, fill_{std::move(fill)} {}
    /// Waits for the slot that is being filled.
    ~WorkAhead();

    /// Gives the next slot, and takes back the one before. Throws what filling it threw.
    size_t next();

private:
    void start();
    void fill_all();

    const size_t slots_;
    const std::function<bool(size_t)> fill_;
    std::mutex mutex_;
    std::condition_variable changed_;
    size_t filled_ = 0;
    size_t given_ = 0;
    /// Whether the second thread will fill any more.
    bool is_working_ = false;
    std::exception_ptr failure_;
    std::jthread thread_;
};

}  // namespace perf_java
