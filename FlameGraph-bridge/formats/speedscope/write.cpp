#include <fmt/core.h>

#include "formats/json_text.h"
#include "formats/writers.h"
#include "profile/spelling.h"
#include "profile/totals.h"
#include "profile/units.h"

namespace perf_java {
namespace {

/// Writes one speedscope frame for each name that a sample has. Gives their indexes as text, by FrameId.
std::vector<std::string> write_speedscope_frames(const Profile& profile, OutputFile& output) {
    std::vector<bool> is_seen(profile.stacks().size());
    std::vector<bool> is_used(profile.frames().size());
    for (const Sample& sample : profile.samples()) {
        for (StackId id = sample.stack; id != empty_stack && !is_seen[id]; id = profile.stacks()[id].parent) {
            is_seen[id] = is_used[profile.stacks()[id].frame] = true;
        }
    }
    std::vector<std::string> by_name(profile.texts().size());
    std::vector<std::string> by_frame(is_used.size());
    for (FrameId id = 0, count = 0; id < is_used.size(); ++id) {
        const Frame& frame = profile.frames()[id];
        if (is_used[id] && by_name[frame.name].empty()) {
            const TextId file = frame.file != empty_text ? frame.file : frame.module;
            output.write(
                fmt::format(R"({}{{"name":{}{}}})", count == 0 ? "" : ",", json_text(profile.name(id)),
                            file == empty_text ? "" : R"(,"file":)" + json_text(profile.text(file))));
            by_name[frame.name] = std::to_string(count++);
        }
        by_frame[id] = by_name[frame.name];
    }
    return by_frame;
}

void write_speedscope_profile(const Profile& profile, const std::vector<std::string>& frame_indexes,
                              std::string_view name, const std::vector<uint32_t>& samples,
                              OutputFile& output) {
    const Metric& metric = profile.metrics().front();
    const bool is_known_unit = metric.unit == "nanoseconds" || metric.unit == "bytes";
    output.write(fmt::format(R"({{"type":"sampled","name":{},"unit":"{}","samples":[)", json_text(name),
                             is_known_unit ? metric.unit : "none"));
    std::string weights;
    uint64_t total = 0;
    for (const uint32_t sample : samples) {
        output.write(weights.empty() ? "[" : ",[");
        std::string_view comma;
        for (const FrameId frame : profile.frames_of(profile.samples()[sample].stack)) {
            output.write(std::exchange(comma, ","));
            output.write(frame_indexes[frame]);
        }
        output.write("]");
        weights.append(weights.empty() ? "" : ",")
            .append(exact_amount(profile.weight(sample), metric.decimals, false));
        total += profile.weight(sample);
    }
    output.write(fmt::format(R"(],"weights":[{}],"startValue":0,"endValue":{}}})", weights,
                             exact_amount(total, metric.decimals, false)));
}

}  // namespace

void write_speedscope(const Profile& profile, const WriteOptions& /*options*/, OutputFile& output) {
    output.write(fmt::format(
        R"({{"$schema":"https://www.speedscope.app/file-format-schema.json","exporter":"perf-java","name":{},)"
        R"("activeProfileIndex":0,"shared":{{"frames":[)",
        json_text(profile.info.command.empty() ? "perf-java" : profile.info.command)));
    const std::vector<std::string> frame_indexes = write_speedscope_frames(profile, output);
    output.write(R"(]},"profiles":[)");

    const std::vector<uint32_t> all = samples_by_time(profile);
    write_speedscope_profile(profile, frame_indexes, "All threads", all, output);

    std::vector<std::vector<uint32_t>> by_thread(profile.threads().size());
    for (const uint32_t sample : all) {
        by_thread[profile.samples()[sample].thread].push_back(sample);
    }
    const std::vector<ThreadTotal> threads = thread_totals(profile);
    for (const ThreadTotal& row : threads) {
        if (row.thread != 0 || threads.size() > 1) {
            const Thread& thread = profile.threads()[row.thread];
            const std::string name = fmt::format(
                "{}{}",
                thread.name == empty_text && !thread.is_virtual ? "[unknown]"
                                                                : thread_label(profile, row.thread),
                thread.tid < 0 ? "" : fmt::format(" ({})", thread_id_text(thread)));
            output.write(",");
            write_speedscope_profile(profile, frame_indexes, name, by_thread[row.thread], output);
        }
    }
    output.write("]}\n");
}

}  // namespace perf_java
