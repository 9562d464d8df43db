#pragma once

#include <algorithm>
#include <chrono>
#include <thread>

#include "os/clock.h"

namespace perf_java {

/// One time-out, shared by all the steps of a request.
class Deadline {
public:
    explicit Deadline(std::chrono::nanoseconds timeout) : timeout_{timeout} {}

    double seconds() const { return in_seconds(timeout_); }
    std::chrono::nanoseconds left() const { return std::max(timeout_ - elapsed(), {}); }
    bool has_passed() const { return elapsed() >= timeout_; }

    /// Sleeps between two looks at something, the longer the longer it has taken. False once the time is up.
    bool pause() const {
        using namespace std::chrono_literals;
        if (has_passed()) {
            return false;
        }
        std::this_thread::sleep_for(std::clamp<std::chrono::nanoseconds>(elapsed() / 10, 200us, 20ms));
        return true;
    }

private:
    std::chrono::nanoseconds elapsed() const { return monotonic_now() - start_; }

    std::chrono::nanoseconds start_ = monotonic_now();
    std::chrono::nanoseconds timeout_;
};

}  // namespace perf_java
