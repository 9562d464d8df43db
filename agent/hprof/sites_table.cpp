#include "agent/hprof/sites_table.h"

#include <algorithm>

#include "agent/core/guard.h"
#include "agent/core/java.h"
#include "protocol/hprof_heap.h"

namespace perf_java::agent {
namespace {

/// About 250,000 sites of four frames.
constexpr size_t memory_for_stacks = 64 << 20;
constexpr size_t memory_for_all_sites = memory_for_stacks + (16 << 20);
/// What malloc, a node or a list, and the JVM add to each entry.
constexpr size_t entry_overhead = 64;

uint64_t hash_of_site(jclass type, uint32_t thread, std::span<const jvmtiFrameInfo> frames) {
    jint class_hash = 0;
    if (type != nullptr) {
        jvmti->GetObjectHashCode(type, &class_hash);
    }
    uint64_t hash = 0;
    const auto mix = [&](uint64_t value) {
        hash = (hash ^ value) * 0x9e3779b97f4a7c15;
        hash ^= hash >> 32;
    };
    mix(uint64_t{thread} << 32 | static_cast<uint32_t>(class_hash));
    for (const jvmtiFrameInfo& frame : frames) {
        mix(reinterpret_cast<uintptr_t>(frame.method) + (static_cast<uint64_t>(frame.location) << 48));
    }
    return hash;
}

bool is_same_call(const jvmtiFrameInfo& left, const jvmtiFrameInfo& right) {
    return left.method == right.method && left.location == right.location;
}

}  // namespace

const AllocationSite& AllocationSites::find(JNIEnv* jni, jclass type, uint32_t thread,
                                            std::span<const jvmtiFrameInfo> frames) {
    const uint64_t hash = hash_of_site(type, thread, frames);
    for (const AllocationSite* site = buckets_[hash % buckets_.size()]; site != nullptr; site = site->next) {
        if (site->hash == hash && site->thread == thread &&
            std::ranges::equal(site->frames, frames, is_same_call) &&
            jni->IsSameObject(site->type, type) == JNI_TRUE) {
            return *site;
        }
    }
    if (memory_ > memory_for_stacks && (thread != 0 || !frames.empty())) {
        ++unplaced_objects_;
        return find(jni, type, 0, {});
    }
    if (memory_ > memory_for_all_sites && type != nullptr) {
        return find(jni, nullptr, 0, {});
    }
    return add(jni, type, thread, frames, hash);
}

// Two threads may add the same site. To prevent that, the JVM would have to be called under the lock.
const AllocationSite& AllocationSites::add(JNIEnv* jni, jclass type, uint32_t thread,
                                           std::span<const jvmtiFrameInfo> frames, uint64_t hash) {
    hprof::NewSite message{type != nullptr ? signature_of_class(type) : "L[unknown];", thread};
    message.calls.reserve(frames.size());
    for (const jvmtiFrameInfo& frame : frames) {
        describe(jni, frame.method);
        message.calls.emplace_back(reinterpret_cast<uintptr_t>(frame.method),
                                   std::max<jlocation>(frame.location, 0));
    }
    const std::string record = hprof::encode_heap_message(std::move(message));
    auto* site = new AllocationSite{.hash = hash,
                                    .type = jni->NewWeakGlobalRef(type),
                                    .thread = thread,
                                    .frames = {frames.begin(), frames.end()}};
    if (type != nullptr && site->type == nullptr) {
        jni->ExceptionClear();
        abandon_step();
    }
    memory_ += sizeof *site + frames.size_bytes() + record.size() + entry_overhead;

    const Lock lock{mutex_};
    // The server numbers the records, so the step must not be abandoned between the two lists.
    if (records_.size() + record.size() > records_.capacity()) {
        records_.reserve(2 * records_.size() + record.size());
    }
    site->number = sites_.size();
    sites_.push_back(site);
    records_ += record;
    std::atomic<const AllocationSite*>& bucket = buckets_[hash % buckets_.size()];
    site->next = bucket;
    bucket = site;
    return *site;
}

// HotSpot never gives the id of an unloaded method to another.
void AllocationSites::describe(JNIEnv* jni, jmethodID method) {
    if (const Lock lock{mutex_}; described_.contains(method)) {
        return;
    }
    jboolean is_native = JNI_FALSE;
    jvmti->IsMethodNative(method, &is_native);
    hprof::SiteMethod message{reinterpret_cast<uintptr_t>(method), describe_method(jni, method, true),
                              is_native == JNI_TRUE};
    const LineTable lines{method};
    message.lines.reserve(lines.entries().size());
    for (const jvmtiLineNumberEntry& entry : lines.entries()) {
        message.lines.emplace_back(entry.start_location, entry.line_number);
    }
    const std::string record = hprof::encode_heap_message(std::move(message));
    memory_ += record.size() + entry_overhead;

    const Lock lock{mutex_};
    records_ += record;
    described_.insert(method);
}

AllocationSites::News AllocationSites::take_news() {
    const Lock lock{mutex_};
    News news{.sites = sites_, .unplaced_objects = unplaced_objects_};
    news.records.swap(records_);
    return news;
}

}  // namespace perf_java::agent
