#pragma once

#include "formats/jfr/chunk.h"
#include "formats/jfr/event_samples.h"

namespace perf_java::jfr {

/// The second pass over a chunk: hands `samples` the events that `plans` are for and `tracks` needs.
void add_events(Chunk& chunk, std::span<const EventPlan> plans, EventSamples& samples,
                const TrackSet& tracks);

}  // namespace perf_java::jfr
