#pragma once

#include <optional>
#include <string>

#include "profile/profile.h"
#include "read/frame_namer.h"

namespace perf_java {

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
    /// Whether folded text has two counts a line. By default it is told from the content.
    std::optional<bool> differential = false;
};

}  // namespace perf_java
