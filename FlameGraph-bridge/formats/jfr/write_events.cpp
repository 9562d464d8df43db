#include "formats/jfr/write_events.h"

namespace perf_java::jfr::writer {

TickClock::TickClock(Tracks tracks)
    : start_{tracks.front().info.start}, duration_{tracks.front().info.duration}, origin_{start_} {
    for (const Profile& track : tracks) {
        for (const Sample& sample : track.samples()) {
            origin_ = has_time(track, sample) ? std::min(origin_, sample.time) : origin_;
        }
    }
    for (const Marker& marker : tracks.front().info.markers) {
        origin_ = std::min(origin_, marker.start);
    }
}

void write_jvm_events(const ProfileInfo& info, EventSink& events) {
    uint32_t gc_id = 0;
    for (const Marker& pause : info.markers) {
        events.add(gc_phase_pause, events.clock.at(pause.start), pause.length.count(), none, gc_id++,
                   pause.label);
    }
    const auto add_setting = [&](std::string_view name, const std::string& value) {
        events.add(active_setting, events.clock.start(), jvm_information, name, value);
    };
    if (info.extent != Extent::unknown) {
        add_setting("extent", info.extent == Extent::run ? "run" : "window");
    }
    if (info.age_span.count() > 0) {
        add_setting("ageSpan", fmt::format("{} ns", info.age_span.count()));
    }
    if (info.jvms.empty() && info.jvm.empty()) {
        return;
    }
    // To JFR a chunk is one JVM's. Of several it gets no pid, and only a release that they share.
    const bool is_one = info.jvms.size() == 1;
    const std::string releases = info.jvm.empty() ? releases_of(info.jvms) : info.jvm;
    const bool have_one_release = std::ranges::all_of(
        info.jvms, [&](const RecordedJvm& jvm) { return jvm.release == info.jvms.front().release; });
    // Mission Control would show N/A as a date like any other, and 1970 is plainly none.
    constexpr uint64_t unknown_start = 0;
    // The three fields for arguments stay empty, since those may hold secrets.
    events.add(jvm_information, events.clock.start(), "", have_one_release ? releases : "", "", "", "",
               unknown_start, is_one ? std::max(info.jvms.front().pid, 0) : 0);
}

}  // namespace perf_java::jfr::writer
