#pragma once

#include <array>
#include <mutex>

#include "agent/events/calls/call_memory.h"
#include "protocol/messages.h"

namespace perf_java::agent {

constexpr uint32_t context_bits = 21;
constexpr uint32_t most_instrumented_methods = 500'000;

/// Where a call leads.
struct Transition {
    /// 0 if there was no memory.
    uint32_t context = 0;
    /// The context from which the method's own calls go on. With a depth, it lacks the outermost frame.
    uint32_t for_callees : context_bits = 0;
    /// The method is among the context's callers.
    uint32_t is_recursive : 1 = 0;
    /// No call of this method by that one was seen before.
    uint32_t is_new_edge : 1 = 0;
    /// The tree is full, and the context is the method alone.
    uint32_t lacks_callers : 1 = 0;
};

/// Numbers each chain of instrumented methods that a thread is in. All threads share it, and only a new chain
/// takes a lock.
class ContextTree {
public:
    /// With a `depth` above 0, a context is the innermost so many methods.
    void open(uint32_t depth);
    /// No thread may be using it.
    void close();

    Transition follow(uint32_t from, uint32_t method) {
        const Slot* slot = find(key_of(from, method));
        return slot != nullptr ? slot->transition : add(from, method);
    }

    /// Those that no earlier call has given.
    CallContexts take_new();
    bool has_been_full() const { return has_been_full_; }

private:
    struct Slot {
        /// 0 while it is free. It is set last.
        std::atomic<uint64_t> key;
        Transition transition;
    };
    struct Node {
        uint32_t parent;
        uint32_t method;
        uint32_t depth;
        /// The same without the outermost method. Only with a depth.
        uint32_t suffix;
    };
    static constexpr int first_table_bits = 8;
    static constexpr size_t nodes_in_chunk = 4096;

    static uint64_t key_of(uint32_t from, uint32_t method) { return uint64_t{from} << 32 | method; }
    static size_t place_of(uint64_t key, int bits) { return key * 0x9e3779b97f4a7c15 >> (64 - bits); }

    const Slot* find(uint64_t key) const {
        const int bits = table_bits_.load(std::memory_order_acquire);
        for (size_t place = place_of(key, bits); tables_[bits] != nullptr; ++place) {
            const Slot& slot = tables_[bits][place & ((size_t{1} << bits) - 1)];
            if (const uint64_t found = slot.key.load(std::memory_order_acquire); found == key || found == 0) {
                return found == key ? &slot : nullptr;
            }
        }
        return nullptr;
    }

    Transition add(uint32_t from, uint32_t method);
    Transition add_with_suffixes(uint32_t from, uint32_t method);
    Transition add_one(uint32_t from, uint32_t method, uint32_t suffix);
    bool insert(uint64_t key, Transition transition);
    Node& node(uint32_t context) const { return chunks_[context / nodes_in_chunk][context % nodes_in_chunk]; }

    /// By their size in bits. Outgrown ones stay, since a thread may still be reading one.
    std::array<Slot*, 32> tables_{};
    std::atomic<int> table_bits_{first_table_bits};
    std::mutex mutex_;
    size_t used_slots_ = 0;
    std::array<Node*, (1 << context_bits) / nodes_in_chunk> chunks_{};
    /// With the root, which is 0.
    uint32_t count_ = 1;
    uint32_t told_ = 1;
    uint32_t depth_ = 0;
    std::atomic<bool> has_been_full_{false};
};

}  // namespace perf_java::agent
