#include <fmt/core.h>

#include <algorithm>

#include "formats/text/java_trace.h"
#include "formats/text/views.h"
#include "os/error.h"
#include "profile/spelling.h"

namespace perf_java::views {

LinesView lines_view(const Profile& profile, const WriteOptions& options) {
    if (std::ranges::all_of(profile.frames(), [](const Frame& frame) { return frame.line == 0; })) {
        throw Error{"This input has no source lines",
                    "Keep a recording as .pb.gz to keep its lines. `perf script` text needs a map with "
                    "sourcepos, or -F +srcline."};
    }
    std::vector<bool> matches(profile.texts().size());
    for (const MethodTotal& method : matching_methods(profile, options.view.method)) {
        matches[method.name] = true;
    }
    // In a copy that gives each line a name of its own, the sums by method are the sums by line.
    Profile by_line{{profile.metrics()[0]}};
    std::vector<FrameId> line_frames;
    std::vector<const Frame*> originals;
    for (const Frame& frame : profile.frames()) {
        line_frames.push_back(by_line.intern_frame(
            fmt::format("{} {} {} {}", frame.name, frame.descriptor, frame.file, frame.line),
            FrameKind::label));
        originals.resize(by_line.texts().size(), &frame);
    }
    const std::vector<uint64_t> self = self_weights(profile);
    std::vector<StackId> stacks(self.size());
    for (StackId id = 1; id < stacks.size(); ++id) {
        stacks[id] =
            by_line.push(stacks[profile.stacks()[id].parent], line_frames[profile.stacks()[id].frame]);
        if (self[id] > 0) {
            by_line.add({stacks[id]}, self[id]);
        }
    }
    std::vector<MethodTotal> lines = method_totals(by_line);
    std::erase_if(lines, [&](const MethodTotal& line) { return !matches[originals[line.name]->name]; });
    std::ranges::sort(lines, {}, [&](const MethodTotal& line) {
        const Frame& frame = *originals[line.name];
        return std::tuple{~line.self, ~line.total, profile.text(frame.name), frame.line,
                          profile.text(frame.file)};
    });

    return {track_facts(profile), first_rows(lines, options.view.limit, 30, [&](const MethodTotal& line) {
                const Frame& frame = *originals[line.name];
                const TraceFrame place = trace_frame(profile, frame);
                return LineRow{name_with_descriptor(profile, frame), place.file, place.line,
                               share_of(profile, line.self), share_of(profile, line.total)};
            })};
}

std::string text_of(const LinesView& view) {
    const Metric& metric = view.track.metric;
    TextTable table{{"self", amount_heading(metric), "total", amount_heading(metric), "<line", "method"}};
    for (const LineRow& row : view.lines.shown) {
        table.add({percent_cell(row.self.percent), amount_cell(row.self, metric),
                   percent_cell(row.total.percent), amount_cell(row.total, metric),
                   row.line ? fmt::format("{}:{}", row.file.value_or(""), *row.line) : "-", row.method});
    }
    return calls_note(view.track) + table.text(view.lines.omitted);
}

}  // namespace perf_java::views
