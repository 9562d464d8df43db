#include "profile/running_time.h"

#include <algorithm>
#include <cmath>

#include "profile/events.h"

namespace perf_java {

Profile running_time_of(const Profile& wall, const std::string& event) {
    Profile cpu = wall.emptied(metrics_of_event(event), wall.detail());
    cpu.info.event = event;
    struct Faults {
        uint32_t cut = 0;
        uint32_t unnamed = 0;
    };
    std::vector<Faults> faults(wall.stacks().size());
    for (StackId id = 1; id < faults.size(); ++id) {
        const auto [parent, frame] = wall.stacks()[id];
        // Code without a name shows as `[unknown]`, or as its library's name in brackets.
        const FrameKind kind = wall.frames()[frame].kind;
        const std::string_view name = wall.name(frame);
        const bool is_unnamed =
            name.starts_with("[unknown") ||
            (name.starts_with('[') && (kind == FrameKind::native || kind == FrameKind::kernel));
        faults[id] = {parent == empty_stack ? uint32_t{name == truncated_frame_name} : faults[parent].cut,
                      faults[parent].unnamed + uint32_t{is_unnamed}};
    }
    ProfileInfo counts;
    for (size_t index = 0; index < wall.samples().size(); ++index) {
        const Sample& sample = wall.samples()[index];
        if (sample.state != RunState::running) {
            continue;
        }
        const uint64_t time = wall.weight(index);
        const uint64_t count =
            std::max<int64_t>(std::llround(double(time) * wall.info.frequency_hz / 1e9), 1);
        // In wall time a sample stands for the period before it.
        cpu.add({sample.stack, sample.thread, sample.time + sample.length}, std::array{count, time});
        RecordedJvm& jvm = counts.jvm_with_pid(wall.threads()[sample.thread].pid);
        jvm.cut_stacks += count * faults[sample.stack].cut;
        jvm.unnamed_frames += count * faults[sample.stack].unnamed;
    }
    cpu.info.cut_stacks = cpu.info.unnamed_frames = 0;
    for (const RecordedJvm& process : counts.jvms) {
        cpu.info.cut_stacks += process.cut_stacks;
        cpu.info.unnamed_frames += process.unnamed_frames;
    }
    for (RecordedJvm& jvm : cpu.info.jvms) {
        jvm.cut_stacks = counts.jvm_with_pid(jvm.pid).cut_stacks;
        jvm.unnamed_frames = counts.jvm_with_pid(jvm.pid).unnamed_frames;
    }
    return cpu;
}

}  // namespace perf_java
