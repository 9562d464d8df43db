#include "heap/findings/thread_rows.h"

#include "heap/findings/largest.h"

namespace perf_java::heap {
namespace {

/// A frame of Java has 65,535 at most, but native code may hold any number.
constexpr size_t most_locals = 100;

std::vector<FrameRow> frames_of(const Graph::Thread& thread, const DominatorTree& tree, const Labels& labels,
                                size_t most_frames) {
    const Graph& graph = tree.graph();
    std::vector<FrameRow> frames;
    for (const FrameIndex frame : thread.frames.first(std::min(most_frames, thread.frames.size()))) {
        frames.push_back({frame_name(graph.frame(frame), FrameStyle::with_line)});
    }
    FrameRow native{"[native code]"};
    const std::span<const ObjectIndex> locals = graph.slots(thread.object).last(thread.depths.size());
    for (size_t index = 0; index < locals.size(); ++index) {
        const uint32_t depth = thread.depths[index];
        if (depth < frames.size() || depth >= thread.frames.size()) {
            (depth < frames.size() ? frames[depth] : native)
                .locals.push_back({labels.id_text(locals[index]), labels.own_name(locals[index]),
                                   tree.retained_by(locals[index])});
        }
    }
    if (!native.locals.empty()) {
        frames.insert(frames.begin(), std::move(native));
    }
    for (FrameRow& frame : frames) {
        if (const Omitted rest = keep_largest(frame.locals, most_locals, &Local::retained_bytes);
            rest.count > 0) {
            frame.locals.push_back({"", std::to_string(rest.count) + " more", rest.bytes});
        }
    }
    return frames;
}

}  // namespace

void add_threads(HeapReport& report, const DominatorTree& tree, const Labels& labels, size_t most_threads,
                 size_t most_frames) {
    const Graph& graph = tree.graph();
    std::vector<std::pair<const Graph::Thread*, uint64_t>> threads;
    for (const Graph::Thread& thread : graph.threads()) {
        threads.emplace_back(&thread, tree.retained_by(thread.object));
    }
    report.omitted_threads = keep_largest(threads, most_threads, &decltype(threads)::value_type::second);
    uint64_t lines = 0;
    for (const auto& [thread, retained] : threads) {
        most_frames = lines > 25 * std::max<uint64_t>(most_threads, 2000) ? 4 : most_frames;
        ThreadRow row{.name = labels.thread_name(*thread),
                      .id = labels.id_text(thread->object),
                      .is_virtual = graph.classes().extends(graph.class_of(thread->object),
                                                            "java.lang.BaseVirtualThread"),
                      .retained_bytes = retained,
                      .frames = frames_of(*thread, tree, labels, most_frames),
                      .omitted_frames = thread->frames.size() - std::min(most_frames, thread->frames.size())};
        for (const char* field : {"threadLocals", "inheritableThreadLocals"}) {
            const ObjectIndex map = graph.follow(thread->object, field);
            row.thread_local_bytes += map == no_object ? 0 : tree.retained_by(map);
        }
        for (const FrameRow& frame : row.frames) {
            lines += 1 + frame.locals.size();
        }
        report.threads.push_back(std::move(row));
    }
}

}  // namespace perf_java::heap
