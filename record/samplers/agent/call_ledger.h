#pragma once

#include <set>

#include "protocol/messages.h"
#include "record/record_options.h"
#include "record/samplers/agent/caller_estimate.h"

namespace perf_java {

/// Keeps what the agent says of calls, and makes the samples of a `calls` track of it. Memory is bounded: in
/// a long recording the rows cover ever longer times.
class CallLedger {
public:
    explicit CallLedger(const RecordOptions& options)
        : options_{options.calls}, keeps_times_{options.detail == Detail::times} {}

    void add(const CallMethods& fresh);
    void add(const CallContexts& fresh);
    void add(const LeftAlone& notice);
    void add(const CallCounts& counts, ThreadId thread, ThreadId kind_of_thread);
    /// `ended` has the callers, the thread and the time. `kind_of_thread` is the same for all virtual
    /// threads, and `group` for those with like names.
    void add(const TimedCall& call, const Sample& ended, ThreadId kind_of_thread, ThreadId group);

    /// Call it before each `sync`, which tells of them anew.
    void forget_open_calls() { open_.clear(); }
    uint64_t calls_so_far() const { return calls_; }

    /// `profile` has the tables of the ids that were given. Calls that have not returned count up to now.
    void write_into(Profile& profile);
    /// Goes on with no calls, on the copier's new tables.
    void carry_over(Copier& copier);

private:
    static constexpr StackId no_stack = UINT32_MAX;

    struct Key {
        uint32_t context = 0;
        /// The callers, or `no_stack`.
        StackId callers = no_stack;
        ThreadId thread = 0;
        uint32_t latency_class = 0;
        int64_t time_slot = 0;

        bool operator==(const Key&) const = default;
    };
    struct KeyHash {
        size_t operator()(const Key& key) const {
            return IdHash{}({pack_ids(key.context, key.callers),
                             IdHash{}({pack_ids(key.thread, key.latency_class), key.time_slot})});
        }
    };
    struct Row {
        CallTotals totals;
        std::chrono::nanoseconds first{};
        std::chrono::nanoseconds last{};
    };
    /// A slow call, or one that has not returned.
    struct Single {
        CallTotals totals;
        /// Its stack is the callers, or `no_stack`.
        Sample ended;
        ThreadId kind_of_thread = 0;
    };

    void add_row(Key key, const Row& row);
    void widen_time_slots();
    bool is_slow(const CallTotals& call) const;
    /// Of a stack that is the context's alone.
    StackId callers_in_context(uint32_t context, std::span<const FrameId> leaves, StackTables& tables) const;
    void write_row(Profile& profile, std::span<const FrameId> leaves, const CallTotals& totals, Sample sample,
                   ThreadId kind_of_thread, size_t most_parts);
    void write_warnings(ProfileInfo& info) const;

    CallOptions options_;
    bool keeps_times_;
    /// Both begin with one that stands for none.
    std::vector<Method> methods_{1};
    std::vector<CallContext> contexts_{1};
    /// By their reason.
    std::map<std::string, std::set<std::string>> left_alone_;

    tsl::robin_map<Key, Row, KeyHash> rows_;
    std::chrono::nanoseconds time_slot_ = timeline_resolution;
    size_t rows_before_widening_ = 0;
    /// A heap with the shortest on top.
    std::vector<Single> slow_;
    std::vector<Single> open_;
    std::map<uint32_t, uint64_t> untimed_by_method_;
    CallerEstimate estimate_;
    uint64_t calls_ = 0;
    uint64_t calls_with_stack_ = 0;
    bool has_dropped_slow_calls_ = false;
};

}  // namespace perf_java
