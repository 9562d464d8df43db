// A chunk is a header, the events, the constants that they refer to, and the metadata. The header has the
// chunk's size and the places of the last two, and a pipe cannot go back to it. So all is made twice: once to
// be measured, and once to be written.
#include "formats/jfr/write.h"

#include <fmt/core.h>

#include "formats/jfr/layout.h"
#include "formats/jfr/write_counterparts.h"
#include "formats/jfr/write_own_type.h"
#include "os/error.h"
#include "os/status.h"
#include "os/text.h"

namespace perf_java {
namespace jfr::writer {
namespace {

struct ChunkPlan {
    uint64_t size = 0;
    uint64_t constants_offset = 0;
    uint64_t metadata_offset = 0;
    std::vector<std::string> notes;
};

void check_metrics(const Profile& track) {
    // Our reader keeps no more fields of an event than these and the fixed ones.
    constexpr size_t max_metrics = 50;
    if (track.metrics().size() > max_metrics) {
        throw Error{
            fmt::format("The profile has over {} metrics, which is too many for a JFR file", max_metrics),
            "Write a .pb.gz."};
    }
    for (size_t index = 0; index < track.metrics().size(); ++index) {
        if (track.total(index) > INT64_MAX) {
            throw Error{
                fmt::format("The profile's {} add up to more than JFR's 2^63", track.metrics()[index].unit),
                "Scale the counts down, or write another format."};
        }
    }
}

/// Gives the types of our own that it has used.
std::vector<TypeDeclaration> write_track_events(Tracks tracks, const TickClock& clock, ConstantPools& pools,
                                                Records& records, std::vector<std::string>& notes) {
    std::vector<TypeDeclaration> own_types;
    std::vector<Counterpart> taken{nullptr};
    std::vector<std::string> unmatched_events;
    std::vector<std::string> unmatched_types;
    for (const Profile& track : tracks) {
        EventSink standard{clock, pools, records};
        // Two tracks in one type, such as cycles and cpu-clock, would be added up.
        if (const Counterpart counterpart = counterpart_of(track);
            !track.samples().empty() && std::ranges::count(taken, counterpart) == 0) {
            taken.push_back(counterpart);
            counterpart(track, standard);
        }
        notes.insert(notes.end(), standard.notes.begin(), standard.notes.end());
        if (&track == tracks.data() && is_plain_cpu_track(track)) {
            continue;
        }
        EventSink own{clock, pools, records};
        own_types.push_back(write_own_type(track, own_types, standard.types(), own));
        if (standard.types().empty() && !track.samples().empty()) {
            unmatched_events.push_back(track.info.event.empty() ? track.metrics()[0].name : track.info.event);
            unmatched_types.push_back(own_types.back().name);
        }
    }
    if (!unmatched_events.empty()) {
        notes.push_back(
            fmt::format("No standard JFR event holds {}, so other tools show only the raw events of {}.",
                        join(unmatched_events, " or "), prose_list(unmatched_types)));
    }
    return own_types;
}

ChunkPlan write_chunk_body(Tracks tracks, const TickClock& clock, ConstantPools& pools, Records records) {
    ChunkPlan plan;
    EventSink jvm_events{clock, pools, records};
    write_jvm_events(tracks.front().info, jvm_events);
    const std::vector<TypeDeclaration> own_types =
        write_track_events(tracks, clock, pools, records, plan.notes);
    plan.constants_offset = pools.write(records);
    plan.metadata_offset = records.offset();
    write_metadata(own_types, records);
    plan.size = records.offset();
    return plan;
}

std::string header_bytes(const ChunkPlan& plan, const ProfileInfo& info, const TickClock& clock) {
    constexpr uint64_t major_version = 2;
    constexpr uint64_t minor_version = 0;
    constexpr uint64_t ticks_per_second = 1'000'000'000;
    constexpr uint64_t has_compressed_integers = 1;
    std::string bytes{chunk_magic};
    const auto append = [&](uint64_t number, int size) {
        for (int shift = 8 * (size - 1); shift >= 0; shift -= 8) {
            bytes += static_cast<char>(number >> shift);
        }
    };
    append(major_version, 2);
    append(minor_version, 2);
    append(plan.size, 8);
    append(plan.constants_offset, 8);
    append(plan.metadata_offset, 8);
    append(info.start_since_epoch.count(), 8);
    append(info.duration.count(), 8);
    append(clock.start(), 8);
    append(ticks_per_second, 8);
    append(has_compressed_integers, 4);
    return bytes;
}

}  // namespace
}  // namespace jfr::writer

void write_jfr(Tracks tracks, const WriteOptions& /*options*/, OutputFile& file) {
    namespace writer = jfr::writer;
    std::ranges::for_each(tracks, writer::check_metrics);
    const writer::TickClock clock{tracks};
    writer::ConstantPools pools{tracks.front()};
    const writer::ChunkPlan plan = writer::write_chunk_body(tracks, clock, pools, writer::Records{});
    file.write(writer::header_bytes(plan, tracks.front().info, clock));
    writer::write_chunk_body(tracks, clock, pools, writer::Records{&file});
    std::ranges::for_each(plan.notes, print_note);
}

}  // namespace perf_java
