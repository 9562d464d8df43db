#include "record/samplers/agent/call_ledger.h"

#include <fmt/core.h>

#include <array>
#include <bit>

#include "os/text.h"

namespace perf_java {
namespace {

constexpr StackId no_stack = CallRows::no_stack;
constexpr size_t most_samples_of_calls = 500'000;
constexpr size_t most_kept_slow_calls = 100'000;
constexpr size_t most_callers_of_one_call = 1024;

uint64_t part_of(uint64_t value, uint64_t part, uint64_t whole) {
    return static_cast<uint64_t>(__uint128_t{value} * part / whole);
}

CallerEstimate::Kind kind_of_calls(const CallTotals& totals, ThreadId thread) {
    return {totals.context, thread, static_cast<uint32_t>(std::bit_width(totals.longest))};
}

}  // namespace

void CallLedger::add(const CallCounts& counts, ThreadId thread) {
    if (counts.are_open) {
        open_.push_back({counts.virtual_id == 0 ? counts.tid : -1});
    }
    for (CallTotals totals : counts.rows) {
        if (options_.depth != 0) {
            totals.total_time = totals.longest = 0;
        }
        if (counts.are_open) {
            open_.back().rows.push_back({totals, false, no_stack, thread, counts.time, counts.time});
        } else {
            calls_ += totals.calls;
            rows_.add({totals, counts.are_by_method, no_stack, counts.are_by_method ? 0 : thread,
                       std::min(counts.since, counts.time), counts.time});
        }
    }
}

void CallLedger::add(const TimedCall& call, const Sample& ended, ThreadId counted_for) {
    ++calls_;
    SlowCall one{
        {call.totals, false, call.has_stack ? ended.stack : no_stack, ended.thread, ended.time, ended.time},
        counted_for};
    one.row.totals.calls = 1;
    if (call.has_stack) {
        ++calls_with_stack_;
        estimate_.add(kind_of_calls(call.totals, counted_for), ended.stack, call.odds);
    }
    if (call.is_slow) {
        const auto length_of = [](const SlowCall& slow) { return slow.row.totals.longest; };
        slow_.push_back(one);
        std::ranges::push_heap(slow_, std::greater{}, length_of);
        if (slow_.size() <= most_kept_slow_calls) {
            return;
        }
        std::ranges::pop_heap(slow_, std::greater{}, length_of);
        one = slow_.back();
        slow_.pop_back();
        has_dropped_slow_calls_ = true;
    }
    one.row.thread = one.counted_for;
    rows_.add(one.row);
}

void CallLedger::forget_open_calls() {
    open_.clear();
    open_stacks_.clear();
}

bool CallLedger::is_slow(const CallTotals& call) const {
    return options_.slower_than && std::cmp_greater_equal(call.longest, options_.slower_than->count());
}

void CallLedger::write_row(Profile& profile, const Row& row, const Sample& like, size_t most_parts) {
    const CallTotals& totals = row.totals;
    // Only a JVM that was killed leaves calls whose context it has not told of.
    if (!(row.is_by_method || names_.knows(totals.context)) || totals.calls == 0) {
        profile.info.lost_samples += totals.calls;
        return;
    }
    Sample sample = like;
    sample.thread = row.thread;
    sample.latency = std::chrono::nanoseconds{std::min<uint64_t>(totals.longest, INT64_MAX / 4)};
    sample.length = like.is_slow_call ? sample.latency : row.last - row.first;
    sample.time = row.last - sample.length;
    const FrameId leaf =
        names_.frame_of(row.is_by_method ? totals.context : names_.contexts()[totals.context].method);
    uint64_t given = 0;
    const auto write = [&](StackId callers, uint64_t calls) {
        const auto share = [&](uint64_t value) {
            return part_of(value, given + calls, totals.calls) - part_of(value, given, totals.calls);
        };
        sample.stack = profile.push(callers, leaf);
        profile.add(sample, std::array{calls, share(totals.self_time), share(totals.total_time),
                                       share(totals.latency)});
        given += calls;
    };
    if (row.is_by_method) {
        write(profile.push(empty_stack, profile.intern_frame(unknown_callers_frame_name, FrameKind::label)),
              totals.calls);
    } else if (row.callers != no_stack) {
        write(row.callers, totals.calls);
    } else if (options_.depth != 0) {
        write(names_.callers_in(totals.context, options_.depth - 1), totals.calls);
    } else {
        estimate_.share_out(kind_of_calls(totals, row.thread), totals.calls, most_parts, write);
    }
}

void CallLedger::write_single(Profile& profile, Row row, RunState state) {
    if (row.callers == no_stack && options_.depth == 0 && names_.knows(row.totals.context)) {
        row.callers = names_.callers_in(row.totals.context, most_callers_of_one_call,
                                        profile.intern_frame(unknown_callers_frame_name, FrameKind::label));
    }
    write_row(profile, row, {.state = state, .is_slow_call = is_slow(row.totals)}, 1);
}

void CallLedger::write_open_calls(Profile& profile, const OpenCalls& open) {
    const auto found = open_stacks_.find(open.tid);
    StackId rest = found != open_stacks_.end() ? found->second : empty_stack;
    for (Row row : open.rows) {
        // The stack is from a moment later, so the innermost calls may be gone from it.
        for (StackId stack = rest;
             stack != empty_stack && row.callers == no_stack && names_.knows(row.totals.context);
             stack = profile.stacks()[stack].parent) {
            if (names_.is_frame_of(profile.stacks()[stack].frame,
                                   names_.contexts()[row.totals.context].method)) {
                rest = row.callers = profile.stacks()[stack].parent;
            }
        }
        write_single(profile, row, RunState::running);
    }
}

void CallLedger::write_into(Profile& profile) {
    names_.intern_methods(profile);
    estimate_.prepare(names_, profile);
    std::vector<const Row*> rows(rows_.all().size());
    std::ranges::transform(rows_.all(), rows.begin(), [](const Row& row) { return &row; });
    std::ranges::stable_sort(rows, {}, &Row::first);
    for (const Row* row : rows) {
        write_row(profile, *row, {}, std::max<size_t>(most_samples_of_calls / rows.size(), 1));
    }
    for (const SlowCall& slow : slow_) {
        write_single(profile, slow.row, RunState::unknown);
    }
    for (const OpenCalls& open : open_) {
        write_open_calls(profile, open);
    }
    write_warnings(profile.info);
}

void CallLedger::write_warnings(ProfileInfo& info) const {
    names_.warn_of_left_alone(info);
    if (rows_.has_grouped_threads()) {
        info.warn(
            "There were too many kinds of calls to keep each thread's apart, so those of a pool are added "
            "up.");
    }
    if (options_.depth != 0) {
        return;
    }
    if (!names_.has_methods()) {
        info.warn(fmt::format("--instrument '{}' matched 0 methods", printable(options_.pattern)));
    }
    if (calls_with_stack_ < calls_) {
        info.warn(
            "There were too many calls to take the stack of each. All are counted and timed, but their split "
            "among callers that are not instrumented is estimated.");
    }
    if (has_dropped_slow_calls_) {
        info.warn(fmt::format("Only the {} slowest calls are listed. The others are counted.",
                              with_commas(most_kept_slow_calls)));
    }
    std::set<std::string> open_methods;
    uint64_t open_calls = 0;
    for (const OpenCalls& open : open_) {
        // One without a time is a constructor that has most likely thrown.
        for (const Row& row : open.rows) {
            if (row.totals.longest != 0) {
                open_methods.insert(names_.name_of(row.totals.context));
                ++open_calls;
            }
        }
    }
    if (open_calls > 0) {
        info.warn(fmt::format("Calls that had not returned count up to the end of the recording: {} of {}",
                              with_commas(open_calls), some_names(open_methods)));
    }
}

void CallLedger::carry_over(Copier& copier, const StackTables& tables) {
    estimate_.carry_over(copier);
    rows_ = {tables, detail_};
    slow_.clear();
    calls_ = calls_with_stack_ = 0;
    has_dropped_slow_calls_ = false;
}

}  // namespace perf_java
