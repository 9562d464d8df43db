#pragma once

#include "agent/core/system.h"

namespace perf_java::agent {

/// Nanoseconds from no particular start. Two readings are most of what a call costs, and the processor's
/// counter takes less than half as long as the kernel's clock.
class CallClock {
public:
    /// Takes 10 ms. It uses the counter only if the kernel does, which has then checked that it runs evenly
    /// and alike on all processors.
    void calibrate();

    uint64_t read() const {
        return scale_ == 0 ? now().count() : static_cast<uint64_t>(__uint128_t{ticks()} * scale_ >> 32);
    }

private:
    static uint64_t ticks() {
#if defined(__x86_64__)
        return __builtin_ia32_rdtsc();
#elif defined(__aarch64__)
        uint64_t count = 0;
        asm volatile("mrs %0, cntvct_el0" : "=r"(count));
        return count;
#else
        return 0;
#endif
    }

    /// Nanoseconds in 2^32 ticks, or 0.
    uint64_t scale_ = 0;
};

}  // namespace perf_java::agent
