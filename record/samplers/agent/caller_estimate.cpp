#include "record/samplers/agent/caller_estimate.h"

#include <cmath>
#include <numbers>
#include <set>

#include "profile/copier.h"
#include "protocol/messages.h"

namespace perf_java {

void CallerEstimate::add(const Kind& kind, StackId callers, uint32_t odds) {
    const bool was_certain = odds <= TimedCall::certain_odds;
    weights_[{kind.context, kind.thread, was_certain, kind.magnitude, callers}] +=
        was_certain ? 1 : odds - TimedCall::certain_odds;
}

void CallerEstimate::prepare(const CallNames& names, const StackTables& tables) {
    const std::span<const CallContext> contexts = contexts_ = names.contexts();
    names_ = &names;
    tables_ = tables;
    sorted_.clear();
    extensions_.clear();
    lenders_.assign(contexts.size(), 0);
    std::set<std::pair<uint32_t, StackId>> learnt;
    double sum = 0;
    for (const auto& [sighting, weight] : weights_) {
        if (const uint32_t context = sighting.context; context != 0 && context < contexts.size()) {
            lenders_[context] = context;
            sorted_.emplace_back(sighting, sum += static_cast<double>(weight));
            if (learnt.emplace(context, sighting.callers).second) {
                learn_gaps(context, sighting.callers);
            }
        }
    }
    for (size_t context = 1; context < contexts.size(); ++context) {
        lenders_[context] = lenders_[context] != 0 ? lenders_[context] : lenders_[contexts[context].parent];
    }
}

void CallerEstimate::learn_gaps(uint32_t context, StackId callers) {
    std::vector<FrameId> gap;
    for (; context != 0; context = contexts_[context].parent) {
        const uint32_t outer = contexts_[contexts_[context].parent].method;
        for (gap.clear(); callers != empty_stack &&
                          (gap.empty() || outer == 0 || !names_->is_frame_of(gap.back(), outer));) {
            gap.push_back(tables_.stacks()[callers].frame);
            callers = tables_.stacks()[callers].parent;
        }
        // The stack is cut.
        if (outer != 0 && (gap.empty() || !names_->is_frame_of(gap.back(), outer))) {
            return;
        }
        if (const auto [known, is_new] = gaps_.try_emplace({outer, contexts_[context].method}, empty_stack);
            is_new) {
            for (auto frame = gap.rbegin(); frame != gap.rend(); ++frame) {
                known->second = tables_.push(known->second, *frame);
            }
        }
    }
}

std::pair<size_t, size_t> CallerEstimate::range_for(const Kind& kind) const {
    const auto place_of = [&](const Sighting& least) -> size_t {
        return std::ranges::lower_bound(sorted_, least, {}, [](const auto& entry) { return entry.first; }) -
               sorted_.begin();
    };
    for (const bool was_certain : {false, true}) {
        const auto place_at = [&](uint32_t magnitude) {
            return place_of({kind.context, kind.thread, was_certain, magnitude});
        };
        if (const size_t first = place_at(0), end = place_at(UINT32_MAX); first != end) {
            const size_t next = std::min(place_at(kind.magnitude), end - 1);
            const auto distance = [&](size_t index) {
                return std::abs(int64_t{sorted_[index].first.magnitude} - kind.magnitude);
            };
            const uint32_t nearest =
                sorted_[next > first && distance(next - 1) < distance(next) ? next - 1 : next]
                    .first.magnitude;
            return {place_at(nearest), place_at(nearest + 1)};
        }
    }
    return {place_of({kind.context}), place_of({kind.context + 1})};
}

StackId CallerEstimate::callers_of_child(StackId callers_of_parent, uint32_t context) {
    StackId callers = callers_of_parent;
    const uint32_t outer = contexts_[contexts_[context].parent].method;
    if (const auto gap = gaps_.find({outer, contexts_[context].method}); gap != gaps_.end()) {
        for (const FrameId frame : tables_.frames_of(gap->second)) {
            callers = tables_.push(callers, frame);
        }
        return callers;
    }
    callers = outer != 0 ? tables_.push(callers, names_->frame_of(outer)) : callers;
    return tables_.push(callers, tables_.intern_frame(unknown_callers_frame_name, FrameKind::label));
}

StackId CallerEstimate::extended(StackId callers, uint32_t context) {
    std::vector<uint32_t> path;
    for (; context != lenders_[context] && !extensions_.contains(pack_ids(callers, context));
         context = contexts_[context].parent) {
        path.push_back(context);
    }
    StackId stack = context == lenders_[context] ? callers : extensions_.at(pack_ids(callers, context));
    for (auto inner = path.rbegin(); inner != path.rend(); ++inner) {
        stack = callers_of_child(stack, *inner);
        extensions_.emplace(pack_ids(callers, *inner), stack);
    }
    return stack;
}

void CallerEstimate::share_out(const Kind& kind, uint64_t calls, size_t most_parts, const Share& share) {
    auto [first, end] = range_for({lenders_[kind.context], kind.thread, kind.magnitude});
    if (first == end) {
        return share(extended(empty_stack, kind.context), calls);
    }
    // The calls are cut into equal portions, which lie evenly spaced over the stacks' weights.
    const uint64_t portions = end - first <= most_parts ? calls : std::min<uint64_t>(calls, most_parts);
    const double before = first > 0 ? sorted_[first - 1].second : 0;
    const double spacing = (sorted_[end - 1].second - before) / static_cast<double>(portions);
    phase_ = std::fmod(phase_ + std::numbers::phi, 1);
    const auto calls_in = [&](uint64_t count) {
        return static_cast<uint64_t>(__uint128_t{calls} * count / portions);
    };
    for (uint64_t given = 0; given < portions && first < end; ++first) {
        const double position = before + (static_cast<double>(given) + phase_) * spacing;
        first = std::ranges::upper_bound(sorted_.begin() + first, sorted_.begin() + end - 1, position, {},
                                         [](const auto& entry) { return entry.second; }) -
                sorted_.begin();
        const double reach = std::min(std::ceil((sorted_[first].second - before) / spacing - phase_), 0x1p63);
        const uint64_t until =
            first + 1 == end ? portions
                             : std::clamp(static_cast<uint64_t>(std::max(reach, 0.0)), given + 1, portions);
        share(extended(sorted_[first].first.callers, kind.context), calls_in(until) - calls_in(given));
        given = until;
    }
}

void CallerEstimate::carry_over(Copier& copier) {
    weights_.clear();
    sorted_.clear();
    extensions_.clear();
    tables_ = {};
    for (auto& [methods, gap] : gaps_) {
        gap = copier.stack(gap);
    }
}

}  // namespace perf_java
