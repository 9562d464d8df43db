// A track of `--live` has a sample for each allocation, and one more for each that has survived. An event's
// size is all that its sample stands for, so that the sums are right.
#include <algorithm>
#include <tuple>

#include "formats/jfr/write_counterparts.h"
#include "os/text.h"

namespace perf_java::jfr::writer {
namespace {

struct AllocationMetrics {
    std::optional<size_t> allocated_bytes;
    std::optional<size_t> live_bytes;
    std::optional<size_t> live_objects;
};

AllocationMetrics allocation_metrics(const Profile& track) {
    AllocationMetrics found;
    for (size_t index = 0; index < track.metrics().size(); ++index) {
        const auto& [name, unit, decimals] = track.metrics()[index];
        const bool is_live = contains(name, "inuse_");
        if (decimals == 0 && unit == "bytes") {
            (is_live ? found.live_bytes : found.allocated_bytes) = index;
        } else if (decimals == 0 && is_live) {
            found.live_objects = index;
        }
    }
    return found;
}

uint64_t value_or_zero(const Profile& track, size_t sample, std::optional<size_t> metric) {
    return metric ? track.values(sample)[*metric] : 0;
}

}  // namespace

void write_allocations(const Profile& track, EventSink& events) {
    const std::optional<size_t> metric = allocation_metrics(track).allocated_bytes;
    ConstantPools& pools = events.pools;
    for (size_t index = 0; index < track.samples().size(); ++index) {
        if (const uint64_t bytes = value_or_zero(track, index, metric); bytes > 0) {
            const Sample& sample = track.samples()[index];
            const uint64_t stack = pools.stack(pools.above_class(sample.stack));
            events.add(allocation_sample, events.clock.at(track, sample), pools.thread(sample.thread), stack,
                       pools.leaf_class(sample.stack), bytes);
        }
    }
    write_survivors(track, events);
}

void write_survivors(const Profile& track, EventSink& events) {
    constexpr uint64_t duration = 0;
    constexpr uint64_t heap_usage = 0;
    // Tools show the survivors that have the latest time, so all have the same.
    const uint64_t now = events.clock.end();
    const AllocationMetrics metrics = allocation_metrics(track);
    ConstantPools& pools = events.pools;
    uint64_t survivors = 0;
    for (size_t index = 0; index < track.samples().size(); ++index) {
        const uint64_t bytes = value_or_zero(track, index, metrics.live_bytes);
        if (bytes == 0 && value_or_zero(track, index, metrics.live_objects) == 0) {
            continue;
        }
        const Sample& sample = track.samples()[index];
        const uint64_t time = events.clock.at(track, sample);
        const uint64_t thread = pools.thread(sample.thread);
        const uint64_t stack = pools.stack(pools.above_class(sample.stack));
        const uint64_t its_class = pools.leaf_class(sample.stack);
        const uint64_t age = std::chrono::nanoseconds{sample.age}.count();
        events.add(old_object_sample, now, duration, thread, stack, time, bytes, age > 0 ? age : unknown_long,
                   heap_usage, pools.old_object(++survivors, its_class), unknown_int, none);
        events.add(live_object, now, thread, stack, its_class, bytes, time);
    }
}

// async-profiler's converter finds leaks by matching the addresses of mallocs and frees. So a survivor is a
// malloc, and what else was allocated is a malloc with a free at the recording's end.
void write_native_allocations(const Profile& track, EventSink& events) {
    const AllocationMetrics metrics = allocation_metrics(track);
    const auto place_of = [&](const Sample& sample) {
        return std::tuple{sample.stack, sample.thread, events.clock.at(track, sample)};
    };
    uint64_t address = 0;
    const auto add_malloc = [&](const Sample& sample, uint64_t bytes) {
        events.add(malloc_call, events.clock.at(track, sample), events.pools.thread(sample.thread),
                   events.pools.stack(sample.stack), ++address, bytes);
    };
    std::map<std::tuple<StackId, ThreadId, uint64_t>, uint64_t> surviving_bytes;
    for (size_t index = 0; index < track.samples().size(); ++index) {
        if (const uint64_t bytes = value_or_zero(track, index, metrics.live_bytes); bytes > 0) {
            add_malloc(track.samples()[index], bytes);
            surviving_bytes[place_of(track.samples()[index])] += bytes;
        }
    }
    for (size_t index = 0; index < track.samples().size(); ++index) {
        const Sample& sample = track.samples()[index];
        uint64_t bytes = value_or_zero(track, index, metrics.allocated_bytes);
        if (const auto survived = surviving_bytes.find(place_of(sample)); survived != surviving_bytes.end()) {
            const uint64_t written = std::min(bytes, survived->second);
            survived->second -= written;
            bytes -= written;
        }
        if (bytes == 0) {
            continue;
        }
        add_malloc(sample, bytes);
        if (metrics.live_bytes) {
            events.add(free_call, std::max(events.clock.end(), events.clock.at(track, sample)),
                       events.pools.thread(sample.thread), none, address);
        }
    }
}

}  // namespace perf_java::jfr::writer
