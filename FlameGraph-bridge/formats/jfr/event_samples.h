#pragma once

#include "formats/jfr/chunk_stacks.h"
#include "formats/jfr/event_plans.h"
#include "formats/jfr/first_allocations.h"
#include "formats/jfr/native_blocks.h"

namespace perf_java::jfr {

/// What goes on from chunk to chunk, and is in no track.
struct FileState {
    uint64_t damaged_events = 0;
    uint64_t lost_bytes = 0;
    FirstAllocations first_allocations;
    NativeBlocks native_blocks;
};

/// Turns one chunk's events into samples and markers.
class EventSamples {
public:
    EventSamples(const Metadata& metadata, const ChunkClock& clock, const Constants& constants,
                 const Settings& settings, TrackSet& tracks, NameBudget& budget, FileState& file);

    /// `repeats` counts the samples that differ from this one only in their time.
    void add(const EventPlan& plan, std::string_view fields, uint64_t repeats = 1);

private:
    uint64_t number(size_t field) const { return values_[field].number; }
    /// A negative amount means that there is none.
    uint64_t amount(size_t field) const { return std::max<int64_t>(static_cast<int64_t>(number(field)), 0); }
    std::chrono::nanoseconds time(size_t field) const {
        return std::chrono::nanoseconds{clock_.time(number(field))};
    }
    /// In the unit that the field says it has.
    std::chrono::nanoseconds span(const EventPlan& plan, size_t field) const;
    std::chrono::nanoseconds length(const EventPlan& plan) const;
    RunState state(const EventPlan& plan);
    std::optional<ChunkStacks::Class> leaf_class(const EventPlan& plan);

    void add_sample(const EventPlan& plan);
    void add_wall_sample(const EventPlan& plan, OpenTrack& track);
    void add_allocation(const EventPlan& plan);
    void add_malloc(const EventPlan& plan);
    bool is_from_errors_constructor(const EventPlan& plan);
    void add_old_object(const EventPlan& plan);
    void add_wait(const EventPlan& plan);
    void add_own(const EventPlan& plan);

    /// Gives `sample` the event's stack and thread, and its class if the plan shows that.
    void keep(const EventPlan& plan, OpenTrack& track, Sample sample, std::span<const uint64_t> values,
              uint64_t count = 1, std::optional<FrameId> leaf = std::nullopt);
    Sample at_start(const EventPlan& plan) const;

    const ChunkClock& clock_;
    const Constants& constants_;
    const Settings& settings_;
    TrackSet& tracks_;
    FileState& file_;
    ChunkStacks stacks_;
    std::string input_name_;
    tsl::robin_map<uint64_t, RunState, IdHash> states_;
    uint64_t samples_until_check_ = 0;
    uint64_t repeats_ = 1;
    Values values_;
};

}  // namespace perf_java::jfr
