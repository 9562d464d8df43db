#pragma once

#include <jvmti.h>

#include <array>
#include <atomic>
#include <mutex>

namespace perf_java::agent {

struct TrackedObject {
    jweak object = nullptr;
    uint32_t site = 0;
    /// Of 8 bytes. The largest array has 2^31.
    uint32_t words = 0;
};

/// A weak reference to every object that may be alive, in 24 bytes each with the JVM's share. Tags would cost
/// javac a fifth more time, and all wait for one lock.
///
/// New objects go to a list of the thread's processor. Whoever has the turn gathers those lists, and drops
/// the objects that have died. The allocating threads take turns at that, so there is no thread to fall
/// behind.
class TrackedObjects {
public:
    /// It may take the time of a sweep and a collection.
    void add(JNIEnv* jni, const TrackedObject& tracked);

    /// Between these two, only dumps gather. So what a dump gathers before its collection is what it counts,
    /// and the garbage that running threads make meanwhile does not pass for live.
    void begin_dump() { ++dumps_; }
    void end_dump() { --dumps_; }

    /// False if another thread keeps the turn for a minute, as a suspended one would.
    bool wait_for_turn();
    void end_turn() { is_turn_taken_ = false; }

    /// The rest need the turn.
    void gather();
    size_t gathered() const { return gathered_count_; }

    /// Visits the gathered objects, in the same order each time.
    template <typename Visit>
    void for_each(Visit visit) const {
        for (const Block* block = gathered_; block != nullptr; block = block->next) {
            for (size_t index = 0; index < block->size; ++index) {
                visit(block->objects[index]);
            }
        }
    }

    /// Forgets the gathered objects for which `is_dead` is true. It takes no memory.
    template <typename IsDead>
    void drop(JNIEnv* jni, IsDead is_dead) {
        Block* target = gathered_;
        size_t place = 0;
        size_t kept = 0;
        for_each([&](const TrackedObject& tracked) {
            if (is_dead(tracked)) {
                jni->DeleteWeakGlobalRef(tracked.object);
                return;
            }
            if (place == Block::capacity) {
                target = target->next;
                place = 0;
            }
            target->objects[place++] = tracked;
            ++kept;
        });
        shrink_to(kept);
    }
    void drop_collected(JNIEnv* jni);

private:
    struct Block {
        static constexpr size_t capacity = 1023;

        Block* next = nullptr;
        size_t size = 0;
        std::array<TrackedObject, capacity> objects;
    };
    struct List {
        std::mutex mutex;
        Block* newest = nullptr;
        /// Keeps the next list out of this one's cache lines.
        std::array<char, 64> padding{};
    };

    static constexpr size_t least_between_sweeps = 500'000;

    void shrink_to(size_t count);
    /// False if it is not its turn.
    bool sweep(JNIEnv* jni);
    void limit_memory(JNIEnv* jni);

    std::array<List, 256> lists_;
    /// The room in the blocks that were begun since the last gathering.
    std::atomic<size_t> fresh_count_{0};
    std::atomic<size_t> gathered_count_{0};
    /// How many the last forced collection has left.
    std::atomic<size_t> live_count_{0};
    std::atomic<bool> is_turn_taken_{false};
    std::atomic<bool> is_limiting_{false};
    std::atomic<int> dumps_{0};
    Block* gathered_ = nullptr;
};

}  // namespace perf_java::agent
