#pragma once

#include <optional>

#include "formats/jfr/write_events.h"

/// Tracks as the event types that other tools know.
namespace perf_java::jfr::writer {

/// The most samples or exceptions of one track, where each becomes an event.
constexpr uint64_t max_single_events = 100'000'000;
/// Beyond this many, the waits that a sample stands for are not written one by one.
constexpr uint64_t max_copied_waits = 2'000'000;

/// Writes nothing if the track lacks the metrics for it. Throws if it has over `max_single_events`.
using Counterpart = void (*)(const Profile& track, EventSink& events);

/// Null if JFR has nothing like the track's event.
Counterpart counterpart_of(const Profile& track);

/// Whether execution samples and their period say all that the track does.
bool is_plain_cpu_track(const Profile& track);

/// Where the track has the whole numbers of this unit, of which it takes the first. `--metric` moves them.
std::optional<size_t> metric_in(const Profile& track, std::string_view unit);

void write_allocations(const Profile& track, EventSink& events);
void write_survivors(const Profile& track, EventSink& events);
void write_native_allocations(const Profile& track, EventSink& events);

void write_lock_waits(const Profile& track, EventSink& events);
void write_other_waits(const Profile& track, EventSink& events);
void write_socket_waits(const Profile& track, EventSink& events);
void write_file_waits(const Profile& track, EventSink& events);
void write_pinned_waits(const Profile& track, EventSink& events);

}  // namespace perf_java::jfr::writer
