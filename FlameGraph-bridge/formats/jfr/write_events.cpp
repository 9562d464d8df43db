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
    const auto add_jvm = [&](const std::string& release, int32_t pid) {
        // Mission Control would show N/A as a date like any other, and 1970 is plainly none.
        constexpr uint64_t unknown_start = 0;
        // The three fields for arguments stay empty, since those may hold secrets.
        events.add(jvm_information, events.clock.start(), "", release, "", "", "", unknown_start,
                   std::max(pid, 0));
    };
    for (const RecordedJvm& jvm : info.jvms) {
        add_jvm(jvm.release.empty() && info.jvms.size() == 1 ? info.jvm : jvm.release, jvm.pid);
    }
    if (info.jvms.empty() && !info.jvm.empty()) {
        add_jvm(info.jvm, -1);
    }
}

}  // namespace perf_java::jfr::writer
