#pragma once

#include <jvmti.h>

#include <array>
#include <atomic>
#include <mutex>
#include <set>
#include <span>
#include <string>
#include <vector>

namespace perf_java::agent {

/// A class, and the stack and the thread that allocate it. It is never freed, and only its counts change.
struct AllocationSite {
    const AllocationSite* next = nullptr;
    uint64_t hash = 0;
    /// Weak, so the class can be unloaded.
    jweak type = nullptr;
    uint32_t thread = 0;
    uint32_t number = 0;
    std::vector<jvmtiFrameInfo> frames;
    mutable std::atomic<uint64_t> objects{0};
    mutable std::atomic<uint64_t> bytes{0};
};

/// The sites of the whole run. Finding a known one takes no lock.
///
/// A new site is put into words at once, while its classes are sure to be loaded. Once the table is full, new
/// sites lose their stacks, and at last their classes too.
class AllocationSites {
public:
    struct News {
        /// SiteMethod and NewSite records.
        std::string records;
        /// All so far, by their numbers.
        std::vector<const AllocationSite*> sites;
        /// The objects that have lost their stacks so far.
        uint64_t unplaced_objects = 0;
    };

    /// Call it in the callback of the allocation.
    const AllocationSite& find(JNIEnv* jni, jclass type, uint32_t thread,
                               std::span<const jvmtiFrameInfo> frames);

    /// Each record is given once.
    News take_news();

private:
    const AllocationSite& add(JNIEnv* jni, jclass type, uint32_t thread,
                              std::span<const jvmtiFrameInfo> frames, uint64_t hash);
    void describe(JNIEnv* jni, jmethodID method);

    std::array<std::atomic<const AllocationSite*>, 1 << 17> buckets_{};
    std::atomic<size_t> memory_{0};
    std::atomic<uint64_t> unplaced_objects_{0};
    std::mutex mutex_;
    std::vector<const AllocationSite*> sites_;
    std::set<jmethodID> described_;
    std::string records_;
};

}  // namespace perf_java::agent
