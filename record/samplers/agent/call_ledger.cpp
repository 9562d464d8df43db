#include "record/samplers/agent/call_ledger.h"

#include <fmt/core.h>

#include <array>
#include <bit>

#include "os/text.h"
#include "profile/spelling.h"
#include "protocol/latency.h"

namespace perf_java {
namespace {

/// Beyond what an agent sends.
constexpr size_t most_known_methods = 1 << 20;
constexpr size_t most_known_contexts = 1 << 21;
constexpr size_t most_rows_with_times = 500'000;
constexpr size_t most_samples_of_calls = 2'000'000;
constexpr size_t most_kept_slow_calls = 100'000;
constexpr size_t most_reasons = 20;
constexpr size_t most_names_in_warning = 20;

uint64_t part_of(uint64_t value, uint64_t part, uint64_t whole) {
    return static_cast<uint64_t>(__uint128_t{value} * part / whole);
}

std::string some_names(const std::set<std::string>& names) {
    std::vector<std::string> listed(names.begin(),
                                    std::next(names.begin(), std::min(names.size(), most_names_in_warning)));
    if (names.size() > listed.size()) {
        listed.push_back(fmt::format("{} more", with_commas(names.size() - listed.size())));
    }
    return prose_list(listed);
}

}  // namespace

void CallLedger::add(const CallMethods& fresh) {
    if (methods_.size() < most_known_methods) {
        methods_.insert(methods_.end(), fresh.methods.begin(), fresh.methods.end());
    }
}

void CallLedger::add(const CallContexts& fresh) {
    for (const auto& [parent, method] : fresh.contexts) {
        if (contexts_.size() < most_known_contexts) {
            contexts_.push_back({parent < contexts_.size() ? parent : 0,
                                 std::clamp<uint32_t>(method, 1, most_known_methods)});
        }
    }
}

void CallLedger::add(const LeftAlone& notice) {
    const std::string reason = clean_name(notice.reason);
    if (left_alone_.size() < most_reasons || left_alone_.contains(reason)) {
        const Method& method = notice.method;
        left_alone_[reason].insert(method.name.empty() ? readable_class_name(method.class_signature, true)
                                                       : readable_name(method, true));
    }
}

void CallLedger::add(const CallCounts& counts, ThreadId thread, ThreadId kind_of_thread) {
    for (CallTotals row : counts.rows) {
        if (options_.depth != 0) {
            row.total_time = row.longest = 0;
        }
        if (counts.are_open) {
            open_.push_back({row, {no_stack, thread, counts.time, {}, RunState::running}, kind_of_thread});
            continue;
        }
        calls_ += row.calls;
        if (counts.are_by_method) {
            untimed_by_method_[row.context] += row.calls;
        } else {
            add_row({row.context, no_stack, thread, latency_class(row.longest)},
                    {row, std::min(counts.since, counts.time), counts.time});
        }
    }
}

void CallLedger::add(const TimedCall& call, const Sample& ended, ThreadId kind_of_thread, ThreadId group) {
    ++calls_;
    Single single{call.totals, ended, kind_of_thread};
    single.totals.calls = 1;
    if (call.has_stack) {
        ++calls_with_stack_;
        estimate_.add(
            {call.totals.context, kind_of_thread, static_cast<uint32_t>(std::bit_width(call.totals.longest))},
            {ended.stack, group}, call.odds);
    } else {
        single.ended.stack = no_stack;
    }
    if (call.is_slow) {
        const auto length_of = [](const Single& one) { return one.totals.longest; };
        slow_.push_back(single);
        std::ranges::push_heap(slow_, std::greater{}, length_of);
        if (slow_.size() <= most_kept_slow_calls) {
            return;
        }
        std::ranges::pop_heap(slow_, std::greater{}, length_of);
        single = slow_.back();
        slow_.pop_back();
        has_dropped_slow_calls_ = true;
    }
    const Sample& at = single.ended;
    add_row({single.totals.context, at.stack, at.stack == no_stack ? single.kind_of_thread : at.thread,
             latency_class(single.totals.longest)},
            {single.totals, at.time, at.time});
}

void CallLedger::add_row(Key key, const Row& row) {
    key.time_slot = keeps_times_ ? row.first / time_slot_ : 0;
    if (const auto [place, is_new] = rows_.try_emplace(key, row); !is_new) {
        Row& sum = place.value();
        sum.totals.calls += row.totals.calls;
        sum.totals.self_time += row.totals.self_time;
        sum.totals.total_time += row.totals.total_time;
        sum.totals.latency += row.totals.latency;
        sum.totals.longest = std::max(sum.totals.longest, row.totals.longest);
        sum.first = std::min(sum.first, row.first);
        sum.last = std::max(sum.last, row.last);
    } else if (keeps_times_ && rows_.size() > std::max(most_rows_with_times, rows_before_widening_)) {
        widen_time_slots();
    }
}

void CallLedger::widen_time_slots() {
    time_slot_ = std::min<std::chrono::nanoseconds>(time_slot_ * 4, std::chrono::years{1});
    rows_before_widening_ = SIZE_MAX;
    for (const auto& [key, row] : std::exchange(rows_, {})) {
        add_row(key, row);
    }
    rows_before_widening_ = rows_.size() + most_rows_with_times / 4;
}

bool CallLedger::is_slow(const CallTotals& call) const {
    return options_.slower_than && std::cmp_greater_equal(call.longest, options_.slower_than->count());
}

StackId CallLedger::callers_in_context(uint32_t context, std::span<const FrameId> leaves,
                                       StackTables& tables) const {
    std::vector<FrameId> frames;
    while ((context = contexts_[context].parent) != 0 && frames.size() + 1 < options_.depth) {
        frames.push_back(leaves[contexts_[context].method]);
    }
    StackId stack = empty_stack;
    for (auto frame = frames.rbegin(); frame != frames.rend(); ++frame) {
        stack = tables.push(stack, *frame);
    }
    return stack;
}

void CallLedger::write_row(Profile& profile, std::span<const FrameId> leaves, const CallTotals& totals,
                           Sample sample, ThreadId kind_of_thread, size_t most_parts) {
    // Only a JVM that was killed leaves calls whose context it has not told of.
    if (totals.context == 0 || totals.context >= contexts_.size() || totals.calls == 0) {
        profile.info.lost_samples += totals.calls;
        return;
    }
    const bool takes_witness_thread =
        sample.thread == kind_of_thread && profile.threads()[kind_of_thread].is_virtual;
    uint64_t given = 0;
    const auto write = [&](const CallerEstimate::Witness& witness, uint64_t calls) {
        const auto share = [&](uint64_t value) {
            return part_of(value, given + calls, totals.calls) - part_of(value, given, totals.calls);
        };
        const std::array values{calls, share(totals.self_time), share(totals.total_time),
                                share(totals.latency)};
        Sample part = sample;
        part.stack = profile.push(witness.callers, leaves[contexts_[totals.context].method]);
        part.thread = takes_witness_thread && profile.threads()[witness.thread].is_virtual ? witness.thread
                                                                                           : sample.thread;
        part.latency = std::chrono::nanoseconds{std::min<uint64_t>(totals.longest, INT64_MAX / 4)};
        if (part.is_slow_call) {
            part.time -= part.length = part.latency;
        }
        profile.add(part, values);
        given += calls;
    };
    if (sample.stack != no_stack || options_.depth != 0) {
        write({sample.stack != no_stack ? sample.stack : callers_in_context(totals.context, leaves, profile),
               sample.thread},
              totals.calls);
    } else {
        estimate_.share_out(
            {totals.context, kind_of_thread, static_cast<uint32_t>(std::bit_width(totals.longest))},
            totals.calls, most_parts, write);
    }
}

void CallLedger::write_into(Profile& profile) {
    uint32_t last_method = untimed_by_method_.empty()
                               ? 0
                               : std::min<uint32_t>(untimed_by_method_.rbegin()->first, most_known_methods);
    for (const CallContext& context : contexts_) {
        last_method = std::max(last_method, context.method);
    }
    std::vector<FrameId> leaves(last_method + 1, profile.intern_frame("[unknown]", FrameKind::label));
    for (size_t number = 1; number < std::min(leaves.size(), methods_.size()); ++number) {
        leaves[number] = profile.intern(methods_[number], {.kind = FrameKind::compiled});
    }
    estimate_.prepare(contexts_, leaves, profile);
    std::vector<std::pair<Key, Row>> rows(rows_.begin(), rows_.end());
    std::ranges::sort(rows, {}, [](const auto& row) {
        return std::tuple{row.second.first, row.first.context, row.first.latency_class};
    });
    const size_t most_parts = std::max<size_t>(most_samples_of_calls / (rows.size() + 1), 1);
    for (const auto& [key, row] : rows) {
        write_row(profile, leaves, row.totals, {key.callers, key.thread, row.first, row.last - row.first},
                  key.thread, most_parts);
    }
    for (const std::vector<Single>* singles : {&slow_, &open_}) {
        for (Single single : *singles) {
            single.ended.is_slow_call = is_slow(single.totals);
            write_row(profile, leaves, single.totals, single.ended, single.kind_of_thread, 1);
        }
    }
    const StackId unknown =
        profile.push(empty_stack, profile.intern_frame(unknown_callers_frame_name, FrameKind::label));
    for (const auto& [method, calls] : untimed_by_method_) {
        profile.add({profile.push(unknown, leaves[std::min(method, last_method)]), 0, profile.info.start,
                     profile.info.duration},
                    std::array<uint64_t, 4>{calls});
    }
    write_warnings(profile.info);
}

void CallLedger::write_warnings(ProfileInfo& info) const {
    for (const auto& [reason, names] : left_alone_) {
        info.warn(fmt::format("Left alone, since {}: {}", reason, some_names(names)));
    }
    if (options_.depth != 0) {
        return;
    }
    if (methods_.size() == 1) {
        info.warn(fmt::format("--instrument '{}' matched 0 methods", printable(options_.pattern)));
    }
    if (calls_with_stack_ < calls_) {
        info.warn(
            "Counts and times are exact. There were too many calls to take the stack of each, so their split "
            "among callers that are not instrumented is estimated from samples.");
    }
    if (has_dropped_slow_calls_) {
        info.warn(fmt::format("Only the {} slowest calls are listed. The others are counted.",
                              with_commas(most_kept_slow_calls)));
    }
    std::set<std::string> open_methods;
    for (const Single& call : open_) {
        const uint32_t method =
            call.totals.context < contexts_.size() ? contexts_[call.totals.context].method : 0;
        open_methods.insert(method != 0 && method < methods_.size() ? readable_name(methods_[method], true)
                                                                    : "[unknown]");
    }
    if (!open_.empty()) {
        info.warn(fmt::format("Calls that had not returned count up to the end of the recording: {} of {}",
                              with_commas(open_.size()), some_names(open_methods)));
    }
}

void CallLedger::carry_over(Copier& copier) {
    estimate_.carry_over(copier);
    rows_ = {};
    time_slot_ = timeline_resolution;
    rows_before_widening_ = 0;
    slow_.clear();
    untimed_by_method_.clear();
    calls_ = calls_with_stack_ = 0;
    has_dropped_slow_calls_ = false;
}

}  // namespace perf_java
