#include "cli/top/recent_samples.h"

#include <algorithm>
#include <map>
#include <ranges>
#include <unordered_map>

#include "profile/calls.h"
#include "profile/inlined_code.h"
#include "profile/spelling.h"
#include "profile/totals.h"

namespace perf_java {
namespace {

using RowsByName = std::unordered_map<std::string_view, TopRow>;

void add_totals(RowsByName& rows, const Profile& profile, const std::vector<MethodTotal>& methods) {
    for (const MethodTotal& method : methods) {
        TopRow& row = rows[profile.text(method.name)];
        row = {profile.text(method.name), row.self + method.self, row.total + method.total, method.kind};
    }
}

/// As `TopRow` has them. Overloads have a row each, which `add_totals` adds up.
std::vector<MethodTotal> called_methods(Profile& profile) {
    const std::vector<MethodCalls> called = method_calls(profile);
    std::vector<MethodTotal> methods;
    methods.reserve(called.size());
    for (const MethodCalls& method : called) {
        methods.push_back(
            {.name = profile.intern(method.name), .self = method.calls, .total = method.self_time});
    }
    return methods;
}

template <typename Map>
std::vector<TopRow> rows_of(const Map& rows) {
    const auto values = std::views::values(rows);
    return {values.begin(), values.end()};
}

}  // namespace

struct RecentSamples::Stretch {
    Profile profile;
    std::chrono::nanoseconds length;
    std::vector<MethodTotal> methods;
    std::vector<std::string> thread_names;
    std::vector<int64_t> thread_ids;

    /// Calls `visit(tid, thread's name, leaf's name, weight)` for each sample.
    template <typename Visit>
    void for_each_leaf(Visit visit) const {
        for (size_t index = 0; index < profile.samples().size(); ++index) {
            const StackId stack = profile.samples()[index].stack;
            const ThreadId thread = profile.samples()[index].thread;
            visit(thread_ids[thread], std::string_view{thread_names[thread]},
                  stack == empty_stack ? "[no stack]" : profile.name(profile.stacks()[stack].frame),
                  profile.weight(index));
        }
    }
};

void RecentSamples::add(Profile stretch, std::chrono::nanoseconds length) {
    if (std::optional<Profile> told_apart = with_inlined_code_told_apart(stretch)) {
        stretch = std::move(*told_apart);
    }
    metric_ = stretch.metrics().front();
    counts_calls_ = is_weighed_by_calls(stretch);
    std::vector<MethodTotal> methods = counts_calls_ ? called_methods(stretch) : method_totals(stretch);
    std::vector<std::string> thread_names;
    std::vector<int64_t> thread_ids;
    for (ThreadId thread = 0; thread < stretch.threads().size(); ++thread) {
        const Thread& known = stretch.threads()[thread];
        const std::string label = thread_label(stretch, thread);
        thread_names.push_back(known.is_virtual ? thread_group_name(label) : label);
        thread_ids.push_back(
            known.is_virtual ? -2 - int64_t(std::hash<std::string>{}(thread_names.back()) >> 2) : known.tid);
    }
    stretches_.push_back(std::make_shared<const Stretch>(Stretch{
        std::move(stretch), length, std::move(methods), std::move(thread_names), std::move(thread_ids)}));
    length_ += length;
    while (stretches_.size() > 1 && length_ - stretches_.front()->length / 2 > window_) {
        length_ -= stretches_.front()->length;
        stretches_.pop_front();
    }
}

void RecentSamples::clear() {
    stretches_.clear();
    length_ = {};
}

uint64_t RecentSamples::total() const {
    uint64_t sum = 0;
    for (const auto& stretch : stretches_) {
        sum += stretch->profile.total();
    }
    return sum;
}

uint64_t RecentSamples::count(uint64_t ProfileInfo::* counter) const {
    uint64_t sum = 0;
    for (const auto& stretch : stretches_) {
        sum += stretch->profile.info.*counter;
    }
    return sum;
}

std::vector<TopRow> RecentSamples::methods() const {
    RowsByName rows;
    for (const auto& stretch : stretches_) {
        add_totals(rows, stretch->profile, stretch->methods);
    }
    return rows_of(rows);
}

std::vector<TopRow> RecentSamples::callers_of(std::string_view method) const {
    RowsByName rows;
    for (const auto& stretch : stretches_) {
        const Profile& profile = stretch->profile;
        const auto found = std::ranges::find(stretch->methods, method,
                                             [&](const MethodTotal& row) { return profile.text(row.name); });
        if (found != stretch->methods.end()) {
            std::vector<MethodTotal> callers = caller_totals(profile, found->name);
            for (MethodTotal& caller : callers) {
                caller.total = counts_calls_ ? caller.self : caller.total;
            }
            std::erase_if(callers, [](const MethodTotal& caller) { return caller.total == 0; });
            add_totals(rows, profile, callers);
        }
    }
    return rows_of(rows);
}

std::vector<TopRow> RecentSamples::threads() const {
    // By id alone, since a thread can be renamed. It goes by its latest name.
    std::map<int64_t, TopRow> rows;
    std::map<std::pair<int64_t, std::string_view>, uint64_t> leaves;
    for (const auto& stretch : stretches_) {
        stretch->for_each_leaf(
            [&](int64_t tid, std::string_view name, std::string_view leaf, uint64_t weight) {
                TopRow& row = rows[tid];
                row = {.name = name, .self = row.total + weight, .total = row.total + weight, .tid = tid};
                leaves[{tid, leaf}] += weight;
            });
    }
    std::map<int64_t, uint64_t> most;
    for (const auto& [key, weight] : leaves) {
        if (weight > most[key.first]) {
            most[key.first] = weight;
            rows[key.first].hottest = key.second;
        }
    }
    return rows_of(rows);
}

std::vector<TopRow> RecentSamples::leaves_of(const TopRow& thread) const {
    RowsByName rows;
    for (const auto& stretch : stretches_) {
        stretch->for_each_leaf([&](int64_t tid, std::string_view, std::string_view leaf, uint64_t weight) {
            if (tid == thread.tid) {
                TopRow& row = rows[leaf];
                row = {leaf, row.total + weight, row.total + weight};
            }
        });
    }
    return rows_of(rows);
}

}  // namespace perf_java
