#include "heap/graph/dominator_tree.h"

#include <numeric>

#include "os/parallel.h"

namespace perf_java::heap {

// Each array goes as soon as it can, so that there are never more than five.
DominatorTree::DominatorTree(const Graph& graph) : graph_{graph} {
    auto [numbers, dominators, strength_ends] = find_dominators(graph);
    strength_ends_ = strength_ends;
    const size_t count = size_t{graph.size()} + 1;

    // First how many each number retains besides itself, and then where its next child goes.
    BigArray<uint32_t> next{count};
    for (uint32_t number = graph.size(); number > 0; --number) {
        next[dominators[number]] += next[number] + 1;
    }
    BigArray<Position> places{count};
    ends_ = BigArray<Position>{count};
    ends_[0] = count;
    next[0] = 1;
    for (uint32_t number = 1; number < count; ++number) {
        const Position place = places[number] = next[dominators[number]];
        ends_[place] = next[dominators[number]] = place + std::exchange(next[number], place + 1) + 1;
    }

    next = {};
    positions_ = std::move(numbers);
    objects_ = std::move(dominators);
    for (ObjectIndex object = 1; object < count; ++object) {
        positions_[object] = places[positions_[object]];
        objects_[positions_[object]] = object;
    }
    places = {};

    sums_ = BigArray<uint64_t>{count / sum_spacing + 1};
    constexpr size_t sums_in_job = 1 << 14;
    const size_t sums = count / sum_spacing;
    run_jobs(sums / sums_in_job + 1, graph.dump().readers(), [&](size_t, size_t job) {
        for (size_t sum = job * sums_in_job; sum < std::min(sums, (job + 1) * sums_in_job); ++sum) {
            for (Position position = std::max<size_t>(sum * sum_spacing, 1);
                 position < (sum + 1) * sum_spacing; ++position) {
                prefetch_after(position);
                sums_[sum + 1] += graph.shallow_size(objects_[position]);
            }
        }
    });
    std::partial_sum(&sums_[0], &sums_[sums + 1], &sums_[0]);
}

DominatorTree::Range DominatorTree::all_of(Strength strength) const {
    const auto index = static_cast<size_t>(strength);
    return {index == 0 ? 1 : strength_ends_[index - 1], strength_ends_[index]};
}

Strength DominatorTree::strength_of(ObjectIndex object) const {
    return Strength{static_cast<uint8_t>(std::ranges::upper_bound(strength_ends_, position_of(object)) -
                                         strength_ends_.begin())};
}

uint64_t DominatorTree::bytes_in(Range range) const {
    if (range.end - range.first <= sum_spacing) {
        return add_up(range);
    }
    const auto before = [&](Position end) {
        return sums_[end / sum_spacing] + add_up({end - end % sum_spacing, end});
    };
    return before(range.end) - before(range.first);
}

uint64_t DominatorTree::add_up(Range range) const {
    uint64_t bytes = 0;
    for (Position position = std::max<Position>(range.first, 1); position < range.end; ++position) {
        bytes += graph_.shallow_size(objects_[position]);
    }
    return bytes;
}

}  // namespace perf_java::heap
