#include "hotspot/unmounted_threads.h"

#include <algorithm>
#include <bit>
#include <numeric>
#include <utility>

#include "hotspot/cached_memory.h"
#include "hotspot/java_classes.h"

namespace perf_java::hotspot {

namespace {

constexpr std::string_view containers_class = "jdk/internal/vm/ThreadContainers";
constexpr std::string_view tracking_root_class =
    "jdk/internal/vm/ThreadContainers$RootContainer$TrackingRootContainer";
constexpr std::string_view counting_root_class =
    "jdk/internal/vm/ThreadContainers$RootContainer$CountingRootContainer";
constexpr std::string_view scope_class = "jdk/internal/misc/ThreadFlock";
/// It is loaded with the first virtual thread.
constexpr std::string_view continuation_class = "java/lang/VirtualThread$VThreadContinuation";

/// Of one look. Reading a thread and naming its frames takes some 20 us.
constexpr size_t most_threads_of_a_level = 128;
constexpr size_t most_containers = 64;
constexpr int deepest_scope = 6;
constexpr uint64_t most_buckets_of_a_set = 16'384;
constexpr int longest_list = 64;

}  // namespace

void UnmountedThreads::find_new_classes() {
    constexpr int most_classes = 100'000;
    const ObjectLayout& object = vm_.layout.object;
    uint64_t klass =
        object.first_class.read(memory_, object.loader_data.read(memory_, object.object_class.read(memory_)));
    const uint64_t known = std::exchange(newest_class_, klass);
    if (klass == known) {
        return;
    }
    const CachedMemory memory{memory_};
    // The newest come first, and the copy that a redefinition parses has the same name.
    decltype(classes_) oldest;
    for (int count = 0; klass != 0 && klass != known && count < most_classes; ++count) {
        std::string name = JavaClasses{memory, vm_.layout}.name(klass);
        if (name.starts_with(containers_class) || name == scope_class || name == continuation_class) {
            oldest[std::move(name)] = klass;
        }
        klass = object.next_class.read(memory, klass);
    }
    classes_.merge(oldest);
}

bool UnmountedThreads::misses_some() const {
    return classes_.contains(continuation_class) && classes_.contains(counting_root_class) &&
           !classes_.contains(tracking_root_class);
}

uint64_t UnmountedThreads::offset_in(uint64_t object, std::string_view name) {
    if (offsets_.size() > 1000) {  // Only stale references make so many.
        offsets_.clear();
    }
    const auto [entry, is_new] = offsets_.try_emplace({heap_.class_of(object), name});
    if (is_new) {
        entry->second = JavaClasses{memory_, vm_.layout}.field_offset(entry->first.first, name);
    }
    return entry->second;
}

/// Unlike `offset_in`, it asks again after a miss, since the class is known to have that field.
uint64_t UnmountedThreads::offset_in_class(uint64_t klass, std::string_view name) {
    uint64_t& offset = offsets_[{klass, name}];
    return offset = offset != 0 ? offset : JavaClasses{memory_, vm_.layout}.field_offset(klass, name);
}

/// 0 if the object has no such field.
uint64_t UnmountedThreads::field(uint64_t object, std::string_view name) {
    const uint64_t offset = offset_in(object, name);
    return offset != 0 ? heap_field(heap_.reader(), object, offset) : 0;
}

uint64_t UnmountedThreads::static_field(std::string_view class_name, std::string_view name) {
    const auto found = classes_.find(class_name);
    if (found == classes_.end()) {
        return 0;
    }
    const uint64_t offset = offset_in_class(found->second, name);
    return heap_field(heap_.reader(),
                      offset != 0 ? heap_.object_in(found->second, vm_.layout.object.mirror) : 0, offset);
}

/// The first node of each bucket, as its field holds it.
std::vector<UnmountedThreads::Weighed> UnmountedThreads::buckets_of(const Weighed& set) {
    const HeapPaths& paths = heap_.paths();
    const uint64_t width = paths.reference_bytes;
    const uint64_t map = field(set.object, "map");
    std::vector<Weighed> buckets;
    // While a map grows, each bucket is in one of its two tables.
    for (const uint64_t table : {field(map, "table"), field(map, "nextTable")}) {
        const uint64_t length = heap_number(heap_.reader(), table, paths.array_length, 4);
        const uint64_t run = std::min(length, most_buckets_of_a_set);
        if (!std::has_single_bit(length)) {
            continue;
        }
        const uint64_t first =
            table + (paths.array_data + width - 1) / width * width + random_() % (length / run) * run * width;
        const std::string bytes = memory_.bytes(first, run * width).value_or("");
        for (size_t at = 0; at < bytes.size(); at += width) {
            if (const uint64_t node = width == 4 ? load<uint32_t>(bytes, at) : load<uint64_t>(bytes, at)) {
                buckets.push_back({node, set.count * double(length) / double(run)});
            }
        }
    }
    return buckets;
}

/// A key of 0 stands for a node that could not be read.
void UnmountedThreads::add_keys(const Weighed& bucket, std::vector<Weighed>& keys) {
    uint64_t node = heap_decode(heap_.reader(), bucket.object);
    for (int count = 0; node != 0 && count < longest_list; ++count) {
        // A tree's root and the mark of a bucket that has moved on have no key.
        const uint64_t key = field(node, "key");
        if (key != 0 || offset_in(node, "key") == 0) {
            keys.push_back({key, bucket.count});
        }
        node = field(node, key != 0 ? "next" : "first");
    }
}

/// Takes the buckets at even steps through their weights, so each has a chance in proportion to its own.
std::vector<UnmountedThreads::Weighed> UnmountedThreads::sample_of(const std::vector<Weighed>& sets,
                                                                   size_t most) {
    std::vector<Weighed> buckets;
    for (const Weighed& set : sets) {
        std::ranges::copy(buckets_of(set), std::back_inserter(buckets));
    }
    const double total = std::accumulate(buckets.begin(), buckets.end(), 0.0,
                                         [](double sum, const Weighed& one) { return sum + one.count; });
    const double step = buckets.size() > most ? total / double(most) : 0;
    double until_next = step * std::generate_canonical<double, 30>(random_);
    std::vector<Weighed> keys;
    for (const Weighed& bucket : buckets) {
        if (bucket.count >= step) {
            add_keys(bucket, keys);
            continue;
        }
        until_next -= bucket.count;
        if (until_next < 0) {
            until_next += step;
            add_keys({bucket.object, step}, keys);
        }
    }
    return keys;
}

void UnmountedThreads::add_scopes(Weighed newest_scope, std::vector<Weighed>& sets) {
    uint64_t scope = newest_scope.object;
    for (int count = 0; scope != 0 && count < longest_list; ++count, scope = field(scope, "previous")) {
        if (const uint64_t set = field(field(scope, "flock"), "threads")) {
            sets.push_back({set, newest_scope.count});
        }
    }
}

std::vector<UnmountedThreads::Weighed> UnmountedThreads::first_sets() {
    std::vector<Weighed> sets{{static_field(tracking_root_class, "VTHREADS")}};
    for (const auto& [reference, count] :
         sample_of({{static_field(containers_class, "CONTAINER_REGISTRY")}}, most_containers)) {
        const uint64_t container = field(reference, "referent");
        sets.push_back(
            {field(container, offset_in(container, "threads") != 0 ? "threads" : "virtualThreads"), count});
    }
    if (classes_.contains(scope_class)) {
        const uint64_t offset =
            offset_in_class(vm_.layout.object.thread_class.read(memory_), "headStackableScopes");
        for (const uint64_t scope :
             offset != 0 ? threads_.raw_fields(threads_.all(), offset) : std::vector<uint64_t>{}) {
            add_scopes({heap_decode(heap_.reader(), scope)}, sets);
        }
    }
    return sets;
}

/// Nothing for a thread that is on a carrier, has yet to run, has ended or is not virtual.
std::optional<UnmountedThreads::Found> UnmountedThreads::read(const Weighed& thread) {
    Found unreadable{.identity = {.is_virtual = true}, .count = thread.count};
    if (offset_in(thread.object, "runContinuation") == 0) {
        return offset_in(thread.object, "eetop") != 0 ? std::nullopt : std::optional{unreadable};
    }
    const uint64_t continuation = heap_field(heap_.reader(), thread.object, heap_.paths().own_continuation);
    const uint64_t mounted_offset = offset_in(continuation, "mounted");
    if (mounted_offset == 0) {
        return unreadable;
    }
    const auto is_mounted = [&] { return heap_number(heap_.reader(), continuation, mounted_offset, 1) != 0; };
    if (is_mounted()) {
        return std::nullopt;
    }
    std::vector<std::string> chunks = heap_.frozen_frames(continuation);
    if (chunks.empty() || is_mounted()) {
        return std::nullopt;
    }
    return Found{heap_.identity({.thread = thread.object, .is_virtual = 1}), std::move(chunks), thread.count};
}

std::optional<std::vector<UnmountedThreads::Found>> UnmountedThreads::look() {
    std::vector<Found> found;
    if (!heap_.is_ready() || heap_.paths().running_continuation == 0) {
        return found;
    }
    find_new_classes();
    if (!classes_.contains(continuation_class)) {
        return found;
    }
    const std::optional<uint64_t> collections = heap_.collection_count();
    std::vector<Weighed> sets = collections ? first_sets() : std::vector<Weighed>{};
    for (int depth = 0; depth < deepest_scope && !sets.empty(); ++depth) {
        for (const Weighed& thread : sample_of(std::exchange(sets, {}), most_threads_of_a_level)) {
            if (std::optional<Found> unmounted = read(thread)) {
                found.push_back(std::move(*unmounted));
            }
            // The scopes of platform threads are among the first sets.
            if (classes_.contains(scope_class) && offset_in(thread.object, "runContinuation") != 0) {
                add_scopes({field(thread.object, "headStackableScopes"), thread.count}, sets);
            }
        }
    }
    return collections && collections == heap_.collection_count() ? std::optional{std::move(found)}
                                                                  : std::nullopt;
}

}  // namespace perf_java::hotspot
