#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "profile/merge.h"
#include "stacks/symbols/symbol_frames.h"

namespace perf_java {

/// How many counts end a line of folded text. `worker 7 100` can be read either way.
enum class FoldedCounts : uint8_t {
    one,
    /// One, with a warning if the content says two.
    one_expected,
    /// What the content says.
    either,
    two,
};

/// Which file each JFR chunk was first read from, by its start in nanoseconds and in ticks, and its size.
struct SeenChunks {
    std::map<std::tuple<int64_t, int64_t, uint64_t>, size_t> files;
    size_t last_file = 0;
};

struct ReadOptions {
    /// The most that is wanted. Input without times gives less.
    Detail detail = Detail::totals;
    /// Which of a recording's events to keep. By default, the first that has samples.
    std::string event;
    /// Set for the drop-ins of the Perl scripts.
    std::optional<ScriptStyle> script;
    /// A perf map that names the bare addresses in DTrace text.
    std::string map_path;
    FoldedCounts counts = FoldedCounts::one_expected;
    /// A reader may leave out what no output will show: the lines of frames, and the samples of all tracks
    /// but the first. Such a track keeps some, to show that it is there.
    bool needs_lines = true;
    bool needs_other_tracks = true;
    /// The same for the ids of virtual threads, where a pool of them will be shown as one.
    bool needs_each_thread = true;
    /// For several inputs. Each dump of a JFR recording has the chunks of the earlier dumps again.
    SeenChunks* seen_chunks = nullptr;
    Placing placing = Placing::in_a_row;
};

enum class View : uint8_t { summary, hot, tree, callers, threads, lines, sites, waits, calls };

/// Throws UsageError.
View parse_view(std::string_view name);

struct ViewOptions {
    View view = View::summary;
    /// The most rows in a table. 0 is all, and by default each view has its own number.
    std::optional<int> limit;
    /// Trees leave out what is smaller than this.
    double min_percent = 0.5;
    /// For `callers`, `lines` and `calls`: an expression that picks the methods. By default, the hottest.
    std::string method;
    /// When the recording began, on the samples' clock, if a range has cut its start off.
    std::optional<std::chrono::nanoseconds> whole_start;
    /// Warnings about the filters, which stderr has had.
    std::vector<std::string> doubts;
};

struct WriteOptions {
    std::string title;
    /// Puts each thread's name at the root of its stacks.
    bool threads = false;
    /// Adds the kind suffixes, such as `_[j]`.
    bool annotate = false;
    ViewOptions view;
};

struct DiffOptions {
    std::string title;
    /// Scales the earlier profile to the later one's total, so that shares are compared.
    bool normalize = true;
    /// The most rows in each table. 0 is all.
    std::optional<int> limit;
    /// Lists and colours what is within the noise too.
    bool shows_all = false;
    /// The gate's limit, in percent.
    std::optional<double> fail_above;
};

}  // namespace perf_java
