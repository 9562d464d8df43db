#pragma once

#include "formats/jfr/settings.h"
#include "formats/jfr/track_set.h"

/// Which of a chunk's events are wanted, which track each goes to, and where its fields are.
namespace perf_java::jfr {

/// How an event is weighed.
enum class Meaning : uint8_t {
    /// One sample, of `EventPlan::period`.
    sample,
    /// With a period of its own.
    cpu_time_sample,
    /// async-profiler's, which may stand for several.
    wall_sample,
    allocation,
    old_object,
    malloc,
    free,
    /// Its length, and maybe its bytes.
    wait,
    occurrence,
    gc_pause,
    lost_samples,
    lost_bytes,
    /// A type of ours, whose fields are the metrics.
    own,
};

struct EventPlan {
    const Type* type = nullptr;
    Meaning meaning = Meaning::sample;
    /// Null for what is no sample.
    OpenTrack* track = nullptr;
    uint64_t period = 0;
    /// For a park: where it goes if it waits for a lock. For an execution sample: if it is of wall time.
    OpenTrack* other_track = nullptr;
    uint64_t wall_period = 0;
    /// The class is the stack's leaf.
    bool shows_class = false;
    /// The writer has only such parks as wait for a lock.
    bool parks_only_on_locks = false;
    /// The JVM has two such events for an Error: from its constructor, and from that of Throwable.
    bool has_errors_twice = false;
    /// Of a wait: the metric that counts its kind, or the number of metrics.
    size_t kind_metric = 0;

    /// Indexes of fields.
    size_t time = most_fields;
    size_t end = most_fields;
    size_t duration = most_fields;
    size_t thread = most_fields;
    size_t stack = most_fields;
    size_t state = most_fields;
    size_t leaf_class = most_fields;
    /// The bytes, the period or the count that it stands for.
    size_t amount = most_fields;
    /// Of one object.
    size_t size = most_fields;
    size_t address = most_fields;
    size_t time_span = most_fields;
    size_t allocation_time = most_fields;
    size_t age = most_fields;
    size_t latency = most_fields;
    size_t slow_call = most_fields;
    std::vector<size_t> metrics;
};

/// `present` are the types that the chunk has events of.
std::vector<EventPlan> plan_events(const Metadata& metadata, const Settings& settings,
                                   const std::vector<const Type*>& present, TrackSet& tracks);

}  // namespace perf_java::jfr
