#include "formats/speedscope/write.h"

#include <fmt/core.h>

#include <algorithm>
#include <numeric>

#include "formats/json_text.h"
#include "profile/totals.h"
#include "profile/units.h"

namespace perf_java {
namespace {

/// One speedscope frame for each name, as in our own views. Gives the index of each FrameId.
std::vector<std::string> write_speedscope_frames(const Profile& profile, OutputFile& output) {
    std::vector<std::string> by_name(profile.texts().size());
    std::vector<std::string> by_frame;
    size_t count = 0;
    std::vector<bool> is_used(profile.frames().size());
    const std::vector<bool> stacks = used_stacks(profile);
    for (StackId stack = 1; stack < stacks.size(); ++stack) {
        is_used[profile.stacks()[stack].frame] = is_used[profile.stacks()[stack].frame] || stacks[stack];
    }
    for (const Frame& frame : profile.frames()) {
        if (is_used[by_frame.size()] && by_name[frame.name].empty()) {
            output.write(
                fmt::format(R"({}{{"name":{})", count == 0 ? "" : ",", json_text(profile.text(frame.name))));
            const TextId file = frame.file != empty_text ? frame.file : frame.module;
            output.write(file == empty_text ? "}"
                                            : fmt::format(R"(,"file":{}}})", json_text(profile.text(file))));
            by_name[frame.name] = std::to_string(count++);
        }
        by_frame.push_back(by_name[frame.name]);
    }
    return by_frame;
}

void write_speedscope_profile(const Profile& profile, const std::vector<std::string>& frame_indexes,
                              std::string_view name, const std::vector<size_t>& samples, OutputFile& output) {
    const Metric& metric = profile.metrics().front();
    const bool is_known_unit = metric.unit == "nanoseconds" || metric.unit == "bytes";
    output.write(fmt::format(R"({{"type":"sampled","name":{},"unit":"{}","samples":[)", json_text(name),
                             is_known_unit ? metric.unit : "none"));
    std::string_view comma;
    for (const size_t sample : samples) {
        output.write(std::exchange(comma, ","));
        output.write("[");
        std::string_view frame_comma;
        for (const FrameId frame : profile.frames_of(profile.samples()[sample].stack)) {
            output.write(std::exchange(frame_comma, ","));
            output.write(frame_indexes[frame]);
        }
        output.write("]");
    }
    output.write(R"(],"weights":[)");
    comma = {};
    uint64_t total = 0;
    for (const size_t sample : samples) {
        output.write(std::exchange(comma, ","));
        output.write(exact_amount(profile.weight(sample), metric.decimals, false));
        total += profile.weight(sample);
    }
    output.write(
        fmt::format(R"(],"startValue":0,"endValue":{}}})", exact_amount(total, metric.decimals, false)));
}

}  // namespace

void write_speedscope(const Profile& profile, const WriteOptions& /*options*/, OutputFile& output) {
    output.write(fmt::format(
        R"({{"$schema":"https://www.speedscope.app/file-format-schema.json","exporter":"perf-java","name":{},)"
        R"("activeProfileIndex":0,"shared":{{"frames":[)",
        json_text(profile.info.command.empty() ? "perf-java" : profile.info.command)));
    const std::vector<std::string> frame_indexes = write_speedscope_frames(profile, output);
    output.write(R"(]},"profiles":[)");

    std::vector<size_t> all(profile.samples().size());
    std::iota(all.begin(), all.end(), 0);
    std::ranges::stable_sort(all, {}, [&](size_t sample) { return profile.samples()[sample].time; });
    write_speedscope_profile(profile, frame_indexes, "All threads", all, output);

    std::vector<std::vector<size_t>> by_thread(profile.threads().size());
    for (const size_t sample : all) {
        by_thread[profile.samples()[sample].thread].push_back(sample);
    }
    const std::vector<ThreadTotal> threads = thread_totals(profile);
    for (const ThreadTotal& row : threads) {
        if (row.thread != 0 || threads.size() > 1) {
            const Thread& thread = profile.threads()[row.thread];
            const std::string name =
                fmt::format("{}{}", thread.name == empty_text ? "[unknown]" : profile.text(thread.name),
                            thread.tid < 0 ? "" : fmt::format(" ({})", thread.tid));
            output.write(",");
            write_speedscope_profile(profile, frame_indexes, name, by_thread[row.thread], output);
        }
    }
    output.write("]}\n");
}

}  // namespace perf_java
