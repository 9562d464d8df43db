#pragma once

#include <string>

#include "profile/profile.h"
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

struct ReadOptions {
    /// The most that is wanted. Input without times gives less.
    Detail detail = Detail::totals;
    /// Which of a recording's events to keep. By default, the first.
    std::string event;
    Naming naming;
    /// `perf script -F +srcline`: in the script spelling, adds the source rows to the names.
    bool source_lines = false;
    /// A perf map that names the bare addresses in DTrace text.
    std::string map_path;
    FoldedCounts counts = FoldedCounts::one_expected;
};

}  // namespace perf_java
