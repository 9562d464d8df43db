#include "formats/jfr/event_pass.h"

#include <algorithm>

#include "formats/jfr/varint_runs.h"

namespace perf_java::jfr {
namespace {

/// Counts the samples that differ only in their time, by the bytes that follow it. A busy thread gives
/// millions of a few kinds, and each kind is then decoded once.
class RepeatedEvents {
public:
    explicit RepeatedEvents(const EventPlan& plan) : plan_{plan} {}

    /// Whether a plan's events can be counted so, if their times are not needed.
    static bool suit(const EventPlan& plan) {
        return (plan.meaning == Meaning::sample || plan.meaning == Meaning::cpu_time_sample) &&
               plan.time == 0 && plan.type->fields[0].storage == Storage::varint &&
               !plan.type->fields[0].is_array;
    }

    void add(std::string_view fields, EventSamples& samples) {
        const uint64_t ends = ~word_at(fields.data()) & 0x8080808080808080;
        const size_t time_size = std::countr_zero(ends) / 8 + 1;
        if (fields.size() <= time_size || fields.size() > time_size + 15) {
            return samples.add(plan_, fields);
        }
        const char* rest = fields.data() + time_size;
        const size_t size = fields.size() - time_size;
        ++counts_[{first_bytes_at(rest, std::min<size_t>(size, 8)),
                   (size > 8 ? first_bytes_at(rest + 8, size - 8) << 8 : 0) | size}];
        if (counts_.size() == 1 << 16) {
            flush(samples);
        }
    }

    void flush(EventSamples& samples) {
        for (const auto& [key, count] : counts_) {
            const uint64_t words[] = {0, htole64(key.first), htole64(key.second >> 8)};
            // The last byte of the first word stands for the time.
            samples.add(plan_, {reinterpret_cast<const char*>(words) + 7, 1 + (key.second & 0xff)}, count);
        }
        counts_.clear();
    }

private:
    const EventPlan& plan_;
    tsl::robin_map<std::pair<uint64_t, uint64_t>, uint64_t, IdHash> counts_;
};

struct EventRoute {
    const EventPlan* plan = nullptr;
    std::optional<RepeatedEvents> repeats;
    /// Events to go until the tracks are looked at again.
    uint32_t until_review = 0;
    bool is_passed_over = false;
};

/// A track that is not needed takes samples until it has one.
bool is_settled(const OpenTrack* track, const TrackSet& tracks) {
    return track == nullptr || (!track->profile.samples().empty() && !tracks.is_needed(*track));
}

}  // namespace

void add_events(Chunk& chunk, std::span<const EventPlan> plans, EventSamples& samples,
                const TrackSet& tracks) {
    std::vector<EventRoute> routes(plans.size());
    tsl::robin_map<uint64_t, EventRoute*, IdHash> routes_of_types;
    for (size_t index = 0; index < plans.size(); ++index) {
        routes[index].plan = &plans[index];
        routes_of_types.emplace(plans[index].type->id, &routes[index]);
    }
    uint64_t last_type = metadata_record;
    EventRoute* route = nullptr;
    chunk.for_each_record([&](const Record& record) {
        if (record.type != last_type) {
            const auto found = routes_of_types.find(record.type);
            route = found != routes_of_types.end() ? found->second : nullptr;
            last_type = record.type;
        }
        if (route == nullptr || route->is_passed_over) {
            return;
        }
        if (route->repeats) {
            return route->repeats->add(chunk.fields_of(record), samples);
        }
        const EventPlan& plan = *route->plan;
        samples.add(plan, chunk.fields_of(record));
        if (plan.track != nullptr && route->until_review-- == 0) {
            route->until_review = 255;
            route->is_passed_over = is_settled(plan.track, tracks) && is_settled(plan.other_track, tracks);
            if (!tracks.keeps_times() && RepeatedEvents::suit(plan)) {
                route->repeats.emplace(plan);
            }
        }
    });
    for (EventRoute& each : routes) {
        if (each.repeats) {
            each.repeats->flush(samples);
        }
    }
}

}  // namespace perf_java::jfr
