#pragma once

#include "heap/dump/dump.h"

namespace perf_java::heap {

/// An index into `Stacks::frames`.
using FrameIndex = uint32_t;
constexpr FrameIndex unknown_frame = 0;

struct FrameRecord {
    /// As the dump has them. Empty if it does not.
    std::string_view class_name;
    std::string_view method;
    std::string_view file;
    /// 0 or less if it is not known; -3 for a native method.
    int32_t line = 0;
};

/// The GC roots and the threads' stacks. With many threads they are large, so the first reading only counts
/// them.
struct Stacks {
    /// In the order of their threads and frames.
    std::vector<RootRecord> roots;
    /// Each once.
    std::vector<FrameRecord> frames{1};
    /// The frames of each stack trace, the innermost first, by its serial number.
    ById<std::vector<FrameIndex>> traces;
};

/// The dump must outlive the result.
Stacks read_stacks(const Dump& dump);
/// The same without the roots.
Stacks read_traces(const Dump& dump);

/// The most bytes that this takes, with what a graph keeps for each thread.
uint64_t memory_for_stacks(const Dump& dump);

}  // namespace perf_java::heap
