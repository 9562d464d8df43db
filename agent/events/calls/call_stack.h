#pragma once

#include <cstring>
#include <span>

#include "agent/events/calls/context_tree.h"

namespace perf_java::agent {

/// A call that has not returned.
struct OpenCall {
    uint64_t start;
    /// The length of the instrumented calls that it has made.
    uint64_t in_callees;
    Transition transition;
    uint32_t method;
    /// The `method_hash` of the `super(...)` that it is in, or 0. If that throws, no probe says so.
    uint16_t in_super;
    /// It is its caller's `super(...)`.
    bool is_super_call;

    /// `end` is on the stack's clock.
    CallTotals totals_until(uint64_t end) const {
        // Never 0, which would mean that it was not timed.
        const uint64_t length = end > start ? end - start : 1;
        return {transition.context,
                1,
                length - std::min(length, in_callees),
                transition.is_recursive != 0 ? 0 : length,
                length,
                length};
    }
};

/// The open calls of one Java thread, which follow this in its block of memory.
struct CallStack {
    static constexpr uint32_t deepest = (1 << 20) - 1;

    /// Of a virtual thread: its id, and the next stack in its bucket.
    int64_t owner;
    CallStack* next;
    /// The agent's own time on this thread, by which its clock is behind.
    uint64_t stolen;
    /// From which methods and native frames the innermost `super(...)` has been seen to be still running.
    std::array<uint32_t, 4> seen_in_super;
    uint32_t depth;
    uint32_t capacity;

    std::span<OpenCall> calls() { return {reinterpret_cast<OpenCall*>(this + 1), depth}; }

    /// Makes room for one more call, in a new block if need be. `stack` may be null.
    static bool make_room(CallStack*& stack) {
        return (stack != nullptr && stack->depth < stack->capacity) || grow(stack);
    }

    static void release(CallStack*& stack) {
        call_memory.give_back(stack, stack != nullptr ? size_of(stack->capacity) : 0);
        stack = nullptr;
    }

private:
    [[gnu::noinline]] static bool grow(CallStack*& stack) {
        const uint32_t capacity = stack == nullptr ? 4 : std::min(stack->capacity * 2, deepest);
        auto* larger = stack == nullptr || stack->depth < deepest
                           ? call_memory.take<CallStack>(size_of(capacity))
                           : nullptr;
        if (larger == nullptr) {
            return false;
        }
        if (stack != nullptr) {
            std::memcpy(larger, stack, size_of(stack->depth));
        }
        release(stack);
        stack = larger;
        stack->capacity = capacity;
        return true;
    }

    static size_t size_of(uint32_t capacity) { return sizeof(CallStack) + capacity * sizeof(OpenCall); }
};

}  // namespace perf_java::agent
