#include "agent/hprof/heap_objects.h"

#include <sched.h>
#include <unistd.h>

#include <algorithm>

#include "agent/core/guard.h"
#include "agent/core/java.h"

namespace perf_java::agent {
namespace {

/// How much garbage may be tracked, besides as much as there are live objects.
constexpr size_t tolerated_garbage = 2'000'000;

}  // namespace

void TrackedObjects::add(JNIEnv* jni, const TrackedObject& tracked) {
    {
        List& list = lists_[static_cast<size_t>(sched_getcpu()) % lists_.size()];
        const Lock lock{list.mutex};
        const bool has_room = list.newest != nullptr && list.newest->size < Block::capacity;
        if (!has_room) {
            list.newest = new Block{.next = list.newest};
        }
        list.newest->objects[list.newest->size++] = tracked;
        if (has_room) {
            return;
        }
    }
    const size_t fresh = fresh_count_ += Block::capacity;
    if (fresh > std::max(least_between_sweeps, gathered_count_ / 2) && !is_limiting_.exchange(true)) {
        limit_memory(jni);
        is_limiting_ = false;
    }
}

// A large young generation would hold tens of millions of dead objects, and so a gigabyte of references that
// no limit on the heap allows for. A collection costs far less than counting those objects has.
void TrackedObjects::limit_memory(JNIEnv* jni) {
    if (sweep(jni) && gathered_count_ > 2 * live_count_ + tolerated_garbage) {
        // Without the turn, since this never returns if the JVM stops its collector meanwhile.
        jvmti->ForceGarbageCollection();
        if (sweep(jni)) {
            live_count_ = gathered_count_.load();
        }
    }
    live_count_ = std::min<size_t>(live_count_, gathered_count_);
}

bool TrackedObjects::sweep(JNIEnv* jni) {
    if (dumps_ > 0 || is_turn_taken_.exchange(true)) {
        return false;
    }
    const bool may_sweep = dumps_ == 0;
    if (may_sweep) {
        gather();
        drop_collected(jni);
    }
    end_turn();
    return may_sweep;
}

bool TrackedObjects::wait_for_turn() {
    for (const Time deadline = now() + std::chrono::minutes{1}; is_turn_taken_.exchange(true); usleep(1000)) {
        if (now() > deadline) {
            return false;
        }
    }
    return true;
}

void TrackedObjects::gather() {
    fresh_count_ = 0;
    for (List& list : lists_) {
        Block* block = nullptr;
        {
            const Lock lock{list.mutex};
            block = std::exchange(list.newest, nullptr);
        }
        while (block != nullptr) {
            gathered_count_ += block->size;
            Block* const next = std::exchange(block->next, gathered_);
            gathered_ = std::exchange(block, next);
        }
    }
}

void TrackedObjects::drop_collected(JNIEnv* jni) {
    drop(jni, [&](const TrackedObject& tracked) {
        return jni->IsSameObject(tracked.object, nullptr) == JNI_TRUE;
    });
}

void TrackedObjects::shrink_to(size_t count) {
    gathered_count_ = count;
    Block** link = &gathered_;
    for (; count > 0; link = &(*link)->next) {
        (*link)->size = std::min(count, Block::capacity);
        count -= (*link)->size;
    }
    for (Block* block = std::exchange(*link, nullptr); block != nullptr;) {
        delete std::exchange(block, block->next);
    }
}

}  // namespace perf_java::agent
