#pragma once

#include <unordered_map>
#include <vector>

#include "formats/hprof/read_lines.h"
#include "profile/profile.h"

namespace perf_java::hprof_text {

/// The threads and traces of a file, which the rows of its sections refer to.
///
/// A trace has at most `depth` frames, and the file says neither what that was nor which were cut. So the
/// deepest traces count as cut, unless they end in what is known to be a thread's first method.
class Traces {
public:
    explicit Traces(StackTables tables) : tables_{std::move(tables)} {}

    void add_thread(const ThreadLine& thread) { thread_names_[thread.id] = thread.name; }
    void begin(const TraceLine& trace);
    /// Adds the next caller to the last trace. False if the line is no frame.
    bool add_frame(std::string_view line);
    /// The most frames in a trace so far.
    size_t depth() const { return depth_; }

    struct Found {
        Sample sample;
        bool is_cut = false;
    };
    /// For when all have been added. Nothing if the file lacks that trace.
    std::optional<Found> find(uint32_t id);

    /// The text does not say how a method was being run, so every frame is of one kind.
    FrameId frame_of(const Method& method, uint32_t line = 0);
    /// The root of a stack that is cut.
    StackId cut_root();

private:
    struct Trace {
        /// Its frames in `frames_`, leaf first.
        size_t first = 0;
        size_t count = 0;
        std::optional<uint32_t> thread;
    };
    /// Where in the traces a method was seen.
    struct Places {
        bool ends_a_whole_trace = false;
        bool has_a_caller = false;
    };

    uint64_t method_key(FrameId id) const;
    bool begins_a_thread(FrameId id);

    StackTables tables_;
    std::unordered_map<uint32_t, std::string> thread_names_;
    std::unordered_map<uint32_t, Trace> traces_;
    Trace* last_ = nullptr;
    std::vector<FrameId> frames_;
    size_t depth_ = 0;
    TextIndex known_lines_;
    std::vector<std::optional<FrameId>> frame_of_line_;
    std::unordered_map<uint64_t, Places> places_;
};

}  // namespace perf_java::hprof_text
