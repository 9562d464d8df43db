#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "hotspot/vm.h"
#include "protocol/z_references.h"

namespace perf_java::hotspot {

/// Which Java thread a sample belongs to, as far as that is known.
struct ThreadIdentity {
    std::optional<std::string> name;
    bool is_virtual = false;
    /// Thread.threadId of a virtual thread.
    int64_t virtual_id = -1;
};

ThreadIdentity identity_from(const ThreadSighting& sighting);

/// What rules out that a class's methods have taken the place of others.
struct ClassStanding {
    /// The copy that a redefinition parses never is.
    bool is_linked = false;
    bool was_never_redefined = false;
    /// It is no hidden class, and its loader is one of the JDK's own.
    bool is_never_unloaded = false;
};

/// Reads Java objects, each of which is given as its address. A collector may move them at any moment, so any
/// answer may be 0 or empty. Several threads may use it.
class JavaHeap {
public:
    JavaHeap(const Memory& memory, const Vm& vm) : memory_{memory}, vm_{vm} {}

    /// False until the JVM has started, or if the fields of Thread and String cannot be found. All below
    /// needs it.
    bool is_ready() const;

    /// Without `thread_slot`.
    const HeapPaths& paths() const { return paths_; }
    /// For the functions of protocol/heap_paths.h.
    const HeapReader* reader() const { return &reader_; }

    /// What a field of one of HotSpot's own structures refers to.
    uint64_t object_in(uint64_t structure, const Field& field) const;
    /// A Klass*.
    uint64_t class_of(uint64_t object) const;
    /// Nothing unless it looks like the name of a thread.
    std::optional<std::string> thread_name(uint64_t thread) const;
    ThreadIdentity identity(const ThreadObjects& objects) const;
    /// The frames of each chunk from the newest on, as far as they can be read.
    std::vector<std::string> frozen_frames(uint64_t continuation) const;
    ClassStanding standing(uint64_t klass) const;

    /// Whether the address is among those reserved for the heap. This one does not need `is_ready`.
    bool is_reserved(uint64_t address) const;

    /// Changes with each collection. Nothing during a pause.
    std::optional<uint64_t> collection_count() const;

private:
    bool find_paths() const;
    void find_paths_of_virtual_threads(const Memory& memory) const;

    const Memory& memory_;
    const Vm& vm_;
    /// The rest is set once, under the lock.
    mutable std::mutex mutex_;
    mutable std::atomic<bool> is_ready_ = false;
    mutable HeapPaths paths_{};
    mutable uint64_t narrow_class_base_ = 0;
    mutable uint64_t narrow_class_shift_ = 0;
    mutable uint64_t redefinition_count_offset_ = 0;
    HeapReader reader_{
        &paths_,
        [](const void* memory, void* to, __u32 size, __u64 from) -> long {
            return static_cast<const Memory*>(memory)->read(from, {static_cast<char*>(to), size}) ? 0 : -1;
        },
        &memory_, z_object};
};

}  // namespace perf_java::hotspot
