#pragma once

#include "record/record_options.h"
#include "record/samplers/agent/call_rows.h"
#include "record/samplers/agent/caller_estimate.h"

namespace perf_java {

/// Keeps what the agent says of calls, and makes the samples of a `calls` track of it.
class CallLedger {
public:
    /// The ids that it is given are those of `tables`.
    CallLedger(const RecordOptions& options, const StackTables& tables)
        : options_{options.calls}, detail_{options.detail}, rows_{tables, detail_} {}

    CallNames& names() { return names_; }
    void add(const CallCounts& counts, ThreadId thread);
    /// `ended` has the callers, the thread and the time. Unless it is slow, the call counts for
    /// `counted_for`, which for a virtual thread is its group.
    void add(const TimedCall& call, const Sample& ended, ThreadId counted_for);
    /// The whole stack of the thread with the JVM's `tid`, which has open calls.
    void add_open_stack(int32_t tid, StackId stack) { open_stacks_[tid] = stack; }

    /// Call it before each `sync`, which tells of them anew.
    void forget_open_calls();
    uint64_t calls_so_far() const { return calls_; }

    /// Calls that have not returned count up to now.
    void write_into(Profile& profile);
    /// Goes on with no calls, on the copier's new tables.
    void carry_over(Copier& copier, const StackTables& tables);

private:
    using Row = CallRows::Row;

    struct SlowCall {
        Row row;
        ThreadId counted_for = 0;
    };
    /// One thread's, innermost first.
    struct OpenCalls {
        int32_t tid = 0;
        std::vector<Row> rows;
    };

    bool is_slow(const CallTotals& call) const;
    void write_row(Profile& profile, const Row& row, const Sample& like, size_t most_parts);
    /// One call is given no stack but its own.
    void write_single(Profile& profile, Row row, RunState state);
    void write_open_calls(Profile& profile, const OpenCalls& open);
    void write_warnings(ProfileInfo& info) const;

    CallOptions options_;
    Detail detail_;
    CallNames names_;
    CallRows rows_;
    /// A heap with the shortest on top.
    std::vector<SlowCall> slow_;
    std::vector<OpenCalls> open_;
    std::map<int32_t, StackId> open_stacks_;
    CallerEstimate estimate_;
    uint64_t calls_ = 0;
    uint64_t calls_with_stack_ = 0;
    bool has_dropped_slow_calls_ = false;
};

}  // namespace perf_java
