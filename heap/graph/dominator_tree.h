#pragma once

#include "heap/graph/dominators.h"

namespace perf_java::heap {

/// An object's place in a DominatorTree, from 1. 0 stands for the GC roots together.
using Position = uint32_t;

/// The objects in an order in which each is followed by all that it retains. So its retained set is a range,
/// and a walk of the tree is a loop. Stronger objects come first.
class DominatorTree {
public:
    struct Range {
        Position first = 0;
        Position end = 0;
    };

    /// The graph must outlive this.
    explicit DominatorTree(const Graph& graph);

    const Graph& graph() const { return graph_; }
    ObjectIndex object_at(Position position) const { return objects_[position]; }
    Position position_of(ObjectIndex object) const { return positions_[object]; }
    /// The first that it does not retain. Its children are `position + 1`, the end of that, and so on.
    Position end_of(Position position) const { return ends_[position]; }
    Range below(Position position) const { return {position + 1, end_of(position)}; }
    Range all_of(Strength strength) const;
    Strength strength_of(ObjectIndex object) const;

    /// Whether `object` is among those that the one at `holder` retains. If that refers to it, it is its
    /// child.
    bool retains(Position holder, ObjectIndex object) const {
        return position_of(object) > holder && position_of(object) < end_of(holder);
    }
    /// For a loop over the positions: fetches the graph's entry of one that comes soon.
    void prefetch_after(Position position) const {
        graph_.prefetch(objects_[std::min(position + 32, graph_.size())]);
    }
    void prefetch_position_of(ObjectIndex object) const { fetch_early(&positions_[object]); }

    uint64_t bytes_in(Range range) const;
    uint64_t retained_at(Position position) const { return bytes_in({position, end_of(position)}); }
    uint64_t retained_by(ObjectIndex object) const { return retained_at(position_of(object)); }

private:
    static constexpr Position sum_spacing = 8;

    uint64_t add_up(Range range) const;

    const Graph& graph_;
    BigArray<ObjectIndex> objects_;
    BigArray<Position> positions_;
    BigArray<Position> ends_;
    /// The bytes before every `sum_spacing`th position.
    BigArray<uint64_t> sums_;
    std::array<Position, strength_count> strength_ends_{};
};

}  // namespace perf_java::heap
