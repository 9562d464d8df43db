// An object is retained by those that dominate it: every path from a GC root leads through them.
//
// The method is Semi-NCA (Georgiadis, Tarjan and Werneck, "Finding Dominators in Practice", 2006):
// 1. Number the objects in a depth-first search.
// 2. From the highest number down, find each object's semidominator: the lowest number from which a path
// leads
//    to it through higher numbers only.
// 3. From the lowest number up, an object's dominator is the nearest one of its parent in the search that is
// no
//    higher than its semidominator.
//
// Two things differ from the textbook. Step 2 needs the references to an object, but those from a lower
// number are settled during the search, so only the others are stored. In a heap, which is nearly a tree,
// they are few. And step 3 climbs by jump pointers, since climbing one by one is quadratic on a long list.
#include "heap/graph/dominators.h"

#include <numeric>

#include "heap/progress.h"

namespace perf_java::heap {
namespace {

/// Each step has a use for two numbers an object, and they share the memory.
struct Pair {
    uint32_t first;
    uint32_t second;
};

/// The references from higher numbers to lower ones, in buckets whose targets can be sorted inside the cache.
class BackReferences {
public:
    static constexpr uint32_t bucket_size = 1 << 15;

    explicit BackReferences(ObjectIndex objects) : buckets_(objects / bucket_size + 1) {}

    void add(uint32_t source, uint32_t target) {
        constexpr size_t part_size = 1 << 10;
        std::vector<std::vector<Pair>>& parts = buckets_[target / bucket_size];
        if (parts.empty() || parts.back().size() == part_size) {
            parts.emplace_back().reserve(part_size);
        }
        parts.back().push_back({source, target % bucket_size});
    }

    /// Targets must come in falling order, from the highest number.
    std::span<const uint32_t> sources_of(uint32_t target) {
        if (target / bucket_size < buckets_.size()) {
            sort_last_bucket();
        }
        const uint64_t start = starts_[target % bucket_size];
        return std::span{sources_}.subspan(start, starts_[target % bucket_size + 1] - start);
    }

private:
    void sort_last_bucket() {
        starts_.assign(bucket_size + 1, 0);
        for (const std::vector<Pair>& part : buckets_.back()) {
            for (const Pair reference : part) {
                ++starts_[reference.second];
            }
        }
        std::partial_sum(starts_.begin(), starts_.end(), starts_.begin());
        sources_.resize(starts_.back());
        for (const std::vector<Pair>& part : buckets_.back()) {
            for (const Pair reference : part) {
                sources_[--starts_[reference.second]] = reference.first;
            }
        }
        buckets_.pop_back();
    }

    std::vector<std::vector<std::vector<Pair>>> buckets_;
    std::vector<uint64_t> starts_;
    std::vector<uint32_t> sources_;
};

class DominatorFinder {
public:
    explicit DominatorFinder(const Graph& graph)
        : graph_{graph},
          size_{graph.size()},
          numbers_{size_ + 1U},
          parents_{size_ + 1U},
          semis_{size_ + 1U},
          pairs_{size_ + 1U},
          back_{size_} {}

    Dominators find() {
        Dominators result;
        for (const Graph::Root& root : graph_.roots()) {
            search_from(root.object);
        }
        result.ends[0] = last_ + 1;
        for (size_t strength = 1; strength < strength_count; ++strength) {
            strength_ = Strength{static_cast<uint8_t>(strength)};
            first_of_strength_ = last_ + 1;
            // The search adds to the list.
            for (size_t next = 0; next < referents_[strength].size();) {
                search_from(referents_[strength][next++]);
            }
            if (strength_ == Strength::unreachable) {
                search_unreachable();
            }
            result.ends[strength] = last_ + 1;
        }
        find_semidominators();
        climb_to_dominators();
        result.numbers = std::move(numbers_);
        result.dominators = std::move(parents_);
        return result;
    }

private:
    /// The pairs are the stack: an object, and its next slot.
    void search_from(ObjectIndex start) {
        if (const uint32_t number = numbers_[start]; number != 0) {
            semis_[number] = number >= first_of_strength_ ? 0 : semis_[number];
            return;
        }
        size_t depth = 0;
        ObjectIndex object = start;
        uint32_t number = enter(start, 0);
        for (uint32_t slot = 0;;) {
            if (const ObjectIndex child = next_child(object, number, slot); child != no_object) {
                pairs_[depth++] = {object, slot};
                object = child;
                number = enter(child, number);
                slot = 0;
            } else if (depth > 0) {
                object = pairs_[--depth].first;
                slot = pairs_[depth].second;
                number = parents_[number];
            } else {
                return;
            }
        }
    }

    uint32_t enter(ObjectIndex object, uint32_t parent) {
        numbers_[object] = ++last_;
        parents_[last_] = semis_[last_] = parent;
        progress_.show(last_);
        return last_;
    }

    /// Notes the references from `slot` on, up to one to an object that has no number yet.
    ObjectIndex next_child(ObjectIndex object, uint32_t number, uint32_t& slot) {
        constexpr uint32_t look_ahead = 8;
        const std::span<const ObjectIndex> slots = graph_.slots(object);
        const Graph::Kind& kind = graph_.kind_of(object);
        // The waits for memory overlap if the next targets are asked for at once.
        for (uint32_t soon = 1; slot == 0 && soon < std::min<size_t>(slots.size(), look_ahead); ++soon) {
            prefetch(slots[soon]);
        }
        while (slot <= slots.size()) {
            if (slot + 2 * look_ahead < slots.size()) {
                prefetch(slots[slot + 2 * look_ahead]);
                fetch_early(graph_.slots(slots[slot + look_ahead]).data());
                const std::span<const ObjectIndex> further = graph_.slots(slots[slot + look_ahead / 2]);
                for (const ObjectIndex target : further.first(std::min<size_t>(further.size(), 4))) {
                    prefetch(target);
                }
            }
            const ObjectIndex target = slot < slots.size() ? slots[slot] : kind.class_object;
            const bool is_referent = slot++ == kind.referent_slot;
            if (target == no_object) {
                continue;
            }
            const uint32_t other = numbers_[target];
            if (is_referent) {
                if ((other == 0 || other >= first_of_strength_) && strength_ != Strength::unreachable) {
                    referents_[static_cast<size_t>(std::max(kind.referent_strength, strength_))].push_back(
                        target);
                }
            } else if (other == 0) {
                return target;
            } else if (other > number) {
                semis_[other] = std::min(semis_[other], number);
            } else if (other >= first_of_strength_ && other != number && semis_[other] != 0) {
                back_.add(number, other);
            }
        }
        return no_object;
    }

    void prefetch(ObjectIndex object) const {
        fetch_early(&numbers_[object]);
        graph_.prefetch(object);
    }

    void search_unreachable() {
        std::vector<bool> is_referred_to(size_ + 1U);
        for (ObjectIndex object = 1; object <= size_; ++object) {
            if (numbers_[object] == 0) {
                const std::span<const ObjectIndex> slots = graph_.slots(object);
                for (uint32_t slot = 0; slot < slots.size(); ++slot) {
                    is_referred_to[slot == graph_.kind_of(object).referent_slot ? no_object : slots[slot]] =
                        true;
                }
            }
        }
        // What is left after the first round hangs on circles.
        for (const bool takes_any : {false, true}) {
            for (ObjectIndex object = 1; object <= size_ && last_ < size_; ++object) {
                if (numbers_[object] == 0 && (takes_any || !is_referred_to[object])) {
                    search_from(object);
                }
            }
        }
    }

    /// The pairs of the numbers that are done form a forest: an ancestor, and the least semidominator on the
    /// way up to it.
    void find_semidominators() {
        for (uint32_t number = size_; number > 0; --number) {
            uint32_t semi = semis_[number];
            for (uint32_t source : back_.sources_of(number)) {
                for (; source > number; source = pairs_[source].first) {
                    Pair& pair = pairs_[source];
                    if (pair.first > number) {
                        pair = {pairs_[pair.first].first, std::min(pair.second, pairs_[pair.first].second)};
                    }
                    semi = std::min(semi, pair.second);
                }
            }
            semis_[number] = semi;
            pairs_[number] = {parents_[number], semi};
            progress_.show(uint64_t{size_} + (size_ - number) / 2);
        }
    }

    /// Turns the parents into dominators. The pairs are a far dominator and the depth, as in Myers's "An
    /// Applicative Random-Access Stack" (1983), which reach any depth in a logarithmic number of steps.
    void climb_to_dominators() {
        pairs_[0] = {0, 0};
        for (uint32_t number = 1; number <= size_; ++number) {
            const uint32_t semi = semis_[number];
            uint32_t dominator = semi == 0 ? 0 : parents_[number];
            while (dominator > semi) {
                dominator = pairs_[dominator].first >= semi ? pairs_[dominator].first : parents_[dominator];
            }
            parents_[number] = dominator;
            const Pair near = pairs_[dominator];
            const Pair far = pairs_[near.first];
            const bool are_equal_jumps = near.second - far.second == far.second - pairs_[far.first].second;
            pairs_[number] = {are_equal_jumps ? far.first : dominator, near.second + 1};
        }
    }

    const Graph& graph_;
    const ObjectIndex size_;
    BigArray<uint32_t> numbers_;
    BigArray<uint32_t> parents_;
    BigArray<uint32_t> semis_;
    BigArray<Pair> pairs_;
    BackReferences back_;
    std::array<std::vector<ObjectIndex>, strength_count> referents_;
    Strength strength_ = Strength::strong;
    uint32_t first_of_strength_ = 1;
    uint32_t last_ = 0;
    Progress progress_{"Finding dominators", uint64_t{size_} * 3 / 2};
};

}  // namespace

Dominators find_dominators(const Graph& graph) {
    return DominatorFinder{graph}.find();
}

uint64_t memory_for_dominators(uint64_t objects, uint64_t edges) {
    return objects * (3 * sizeof(uint32_t) + sizeof(Pair)) +
           (edges - std::min(edges, objects)) * sizeof(Pair);
}

}  // namespace perf_java::heap
