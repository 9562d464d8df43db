#include "record/samplers/agent/call_rows.h"

#include "profile/spelling.h"
#include "protocol/latency.h"

namespace perf_java {

void CallRows::add(Row row) {
    constexpr size_t most_rows = 250'000;
    merge(row);
    if (rows_.size() > std::max(most_rows, rows_to_coarsen_at_)) {
        coarsen();
        rows_to_coarsen_at_ = rows_.size() + rows_.size() / 4;
    }
}

void CallRows::merge(Row row) {
    if (groups_threads_ && row.thread != 0) {
        const auto [group, is_new] = groups_.try_emplace(row.thread);
        if (Thread thread = tables_.threads()[row.thread]; is_new) {
            thread.tid = -1;
            thread.name = tables_.intern(thread_group_name(tables_.text(thread.name)));
            group.value() = tables_.intern(thread);
        }
        row.thread = group->second;
    }
    const Key key{row.totals.context, row.callers, row.thread,
                  latency_class(row.totals.longest) * 2 + (row.is_by_method ? 1 : 0),
                  keeps_times_ ? static_cast<uint32_t>(row.first / time_slot_) : 0};
    const auto [place, is_new] = places_.try_emplace(key, rows_.size());
    if (is_new) {
        return rows_.push_back(row);
    }
    Row& sum = rows_[place->second];
    sum.totals.calls += row.totals.calls;
    sum.totals.self_time += row.totals.self_time;
    sum.totals.total_time += row.totals.total_time;
    sum.totals.latency += row.totals.latency;
    sum.totals.longest = std::max(sum.totals.longest, row.totals.longest);
    sum.first = std::min(sum.first, row.first);
    sum.last = std::max(sum.last, row.last);
}

void CallRows::coarsen() {
    // A timeline needs some steps more than it needs each thread.
    constexpr int fewest_time_slots = 16;
    const auto [earliest, latest] = std::ranges::minmax_element(rows_, {}, &Row::first);
    const std::chrono::nanoseconds span = latest->first - earliest->first;
    if (keeps_times_ && time_slot_ <= span / (groups_threads_ ? 1 : fewest_time_slots)) {
        time_slot_ *= 2;
    } else if (std::exchange(groups_threads_, true)) {
        return;
    }
    places_.clear();
    for (const Row& row : std::exchange(rows_, {})) {
        merge(row);
    }
}

}  // namespace perf_java
