#pragma once

#include <sched.h>
#include <sys/mman.h>

#include <atomic>
#include <cstdlib>

namespace perf_java::agent {

/// The memory of the probes' tables. It has a limit, and a failure is a null and ends no step, so it may be
/// taken under a SpinLock.
class CallMemory {
public:
    void set_limit(size_t bytes) { limit_ = bytes; }
    bool is_half_used() const { return used_ > limit_ / 2; }

    /// Zeroed.
    template <typename Element>
    Element* take(size_t bytes) {
        void* block = nullptr;
        if (used_.fetch_add(bytes) + bytes <= limit_) {
            block = bytes < smallest_mapped
                        ? std::calloc(1, bytes)
                        : mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
        }
        if (block == nullptr || block == MAP_FAILED) {
            used_ -= bytes;
            return nullptr;
        }
        return static_cast<Element*>(block);
    }

    void give_back(void* block, size_t bytes) {
        if (block != nullptr) {
            bytes < smallest_mapped ? std::free(block) : void(munmap(block, bytes));
            used_ -= bytes;
        }
    }

private:
    /// malloc would keep such blocks for the JVM's whole life.
    static constexpr size_t smallest_mapped = 32 << 10;

    std::atomic<size_t> used_{0};
    size_t limit_ = 0;
};

/// For the threads' counts, which can be collected sooner or be kept by method alone, and for all the rest.
inline constinit CallMemory count_memory;
inline constinit CallMemory call_memory;

/// For what one thread takes at each call, and another once a second for a moment. It costs half of what a
/// mutex does. Whatever can abandon its step must have a step of its own inside the lock.
class SpinLock {
public:
    void lock() {
        while (is_held_.exchange(true, std::memory_order_acquire)) {
            sched_yield();
        }
    }
    void unlock() { is_held_.store(false, std::memory_order_release); }

private:
    std::atomic<bool> is_held_{false};
};

}  // namespace perf_java::agent
