#include "heap/findings/dominator_rows.h"

#include <fmt/core.h>

#include <queue>

#include "heap/findings/contents.h"
#include "heap/findings/largest.h"

namespace perf_java::heap {
namespace {

constexpr size_t deepest_row = 64;

std::vector<bool> wanted_classes(const Graph& graph, const DominatorOptions& options) {
    std::vector<bool> is_wanted(graph.classes().size(), options.classes.empty());
    for (const ClassIndex type : options.classes) {
        is_wanted[type] = true;
    }
    return is_wanted;
}

bool is_dead(const DominatorTree& tree, ObjectIndex object) {
    return !tree.graph().dump().census().is_cut && tree.strength_of(object) == Strength::unreachable;
}

Dominator row_of_object(const DominatorTree& tree, const Labels& labels, ObjectIndex object) {
    return {.id = labels.id_text(object),
            .name = labels.own_name(object),
            .shallow_bytes = tree.graph().shallow_size(object),
            .retained_bytes = tree.retained_by(object)};
}

/// Takes the largest of all the children of the rows so far, again and again.
class RowPicker {
public:
    RowPicker(const DominatorTree& tree, const PathTree& paths, Labels& labels,
              const DominatorOptions& options)
        : tree_{tree}, graph_{tree.graph()}, paths_{paths}, labels_{labels}, options_{options} {}

    Dominator pick() {
        picks_.emplace_back();
        if (options_.classes.empty()) {
            offer_children(0, tree_.all_of(Strength::strong));
            offer_groups();
        } else {
            offer_instances();
        }
        picks_[0].row.retained_bytes = picks_[0].row.omitted.bytes;
        while (!candidates_.empty() && picks_.size() <= options_.most_rows) {
            const Candidate next = candidates_.top();
            candidates_.pop();
            take(next);
        }
        std::vector<ObjectIndex> objects;
        std::ranges::transform(picks_, std::back_inserter(objects), &Pick::object);
        const std::vector<std::string> contents = options_.shows_contents
                                                      ? read_contents(graph_, objects)
                                                      : std::vector<std::string>(objects.size());
        // Children come after their parents, so each is whole when it moves.
        for (size_t index = picks_.size(); index-- > 0;) {
            Pick& pick = picks_[index];
            pick.row.contents = contents[index];
            name_fields(pick);
            for (const size_t child : pick.children) {
                pick.row.children.push_back(std::move(picks_[child].row));
            }
        }
        return std::move(picks_[0].row);
    }

private:
    struct Candidate {
        Largest::Entry entry;
        size_t parent = 0;
        std::optional<Strength> group;
        /// Garbage must be far larger to take a row from the living.
        bool is_garbage = false;

        Largest::Entry rank() const { return {is_garbage ? entry.bytes / 100 : entry.bytes, entry.item}; }
        bool operator<(const Candidate& other) const { return Largest::is_larger(other.rank(), rank()); }
    };

    struct Pick {
        Dominator row;
        ObjectIndex object = no_object;
        size_t depth = 0;
        /// How many of its class come in a row above it.
        size_t chain = 0;
        std::vector<size_t> children;
    };

    void offer(size_t parent, Largest& largest, Position position) {
        const uint64_t bytes = tree_.retained_at(position);
        largest.offer(bytes, position);
        ++picks_[parent].row.omitted.count;
        picks_[parent].row.omitted.bytes += bytes;
    }

    void offer_children(size_t parent, DominatorTree::Range range) {
        // One linked list must not take all the rows.
        const size_t longest_chain = std::clamp<size_t>(options_.most_rows / 1000, 2, 16);
        const bool has_room = picks_[parent].depth < deepest_row && picks_[parent].chain < longest_chain;
        Largest largest{!has_room ? 0 : parent == 0 ? 5 * options_.most_children : options_.most_children};
        for (Position child = range.first; child < range.end; child = tree_.end_of(child)) {
            tree_.prefetch_after(child);
            offer(parent, largest, child);
        }
        for (const Largest::Entry entry : largest.take()) {
            candidates_.push({entry, parent, std::nullopt, is_dead(tree_, tree_.object_at(entry.item))});
        }
    }

    void offer_groups() {
        for (const Strength strength :
             {Strength::soft, Strength::weak, Strength::finalizing, Strength::unreachable}) {
            if (const DominatorTree::Range range = tree_.all_of(strength); range.first < range.end) {
                candidates_.push({{tree_.bytes_in(range), range.first}, 0, strength});
                ++picks_[0].row.omitted.count;
                picks_[0].row.omitted.bytes += tree_.bytes_in(range);
            }
        }
    }

    void offer_instances() {
        const std::vector<bool> is_wanted = wanted_classes(graph_, options_);
        Largest largest{options_.most_children};
        for (Position position = 1; position <= graph_.size();) {
            if (is_wanted[graph_.class_of(tree_.object_at(position))]) {
                offer(0, largest, position);
                position = tree_.end_of(position);
            } else {
                ++position;
            }
        }
        for (const Largest::Entry entry : largest.take()) {
            candidates_.push({entry, 0});
        }
    }

    void take(const Candidate& next) {
        Pick& parent = picks_[next.parent];
        --parent.row.omitted.count;
        parent.row.omitted.bytes -= next.entry.bytes;
        parent.children.push_back(picks_.size());
        Pick pick{.depth = parent.depth + 1};
        if (next.group) {
            pick.row = {.name = group_name(*next.group), .retained_bytes = next.entry.bytes};
        } else {
            pick.object = tree_.object_at(next.entry.item);
            pick.row = row_of_object(tree_, labels_, pick.object);
            if (parent.object == no_object) {
                pick.row.path = paths_.steps_to(pick.object);
                pick.row.field = pick.row.path.size() == 1 ? pick.row.path[0].field : "...";
            } else if (graph_.class_of(parent.object) == graph_.class_of(pick.object)) {
                pick.chain = parent.chain + 1;
            }
        }
        picks_.push_back(std::move(pick));
        offer_children(picks_.size() - 1,
                       next.group ? tree_.all_of(*next.group) : tree_.below(next.entry.item));
    }

    void name_fields(const Pick& parent) {
        if (parent.object == no_object || parent.children.empty()) {
            return;
        }
        ById<Dominator*> unnamed;
        for (const size_t child : parent.children) {
            picks_[child].row.field = "...";
            unnamed[picks_[child].object] = &picks_[child].row;
        }
        const Graph::Kind& kind = graph_.kind_of(parent.object);
        const std::span<const ObjectIndex> slots = graph_.slots(parent.object);
        for (uint32_t slot = 0; slot <= slots.size() && !unnamed.empty(); ++slot) {
            const auto child = unnamed.find(slot < slots.size() ? slots[slot] : kind.class_object);
            if (child != unnamed.end() && slot != kind.referent_slot) {
                child->second->field = kind.shape == Shape::object_array && slot < slots.size()
                                           ? fmt::format("[{}]", slot)
                                           : labels_.table()[labels_.of_slot(parent.object, slot)].text;
                unnamed.erase(child);
            }
        }
    }

    const DominatorTree& tree_;
    const Graph& graph_;
    const PathTree& paths_;
    Labels& labels_;
    const DominatorOptions& options_;
    std::vector<Pick> picks_;
    std::priority_queue<Candidate> candidates_;
};

}  // namespace

Dominator dominator_rows(const DominatorTree& tree, const PathTree& paths, Labels& labels,
                         const DominatorOptions& options) {
    return RowPicker{tree, paths, labels, options}.pick();
}

std::vector<Dominator> largest_objects(const DominatorTree& tree, const PathTree& paths, Labels& labels,
                                       const DominatorOptions& options) {
    const Graph& graph = tree.graph();
    const std::vector<bool> is_wanted = wanted_classes(graph, options);
    Largest largest{options.most_rows};
    for (ObjectIndex object = 1; object <= graph.size(); ++object) {
        if (is_wanted[graph.class_of(object)] && !is_dead(tree, object)) {
            largest.offer(graph.shallow_size(object), object);
        }
    }
    std::vector<ObjectIndex> objects;
    std::ranges::transform(largest.take(), std::back_inserter(objects), &Largest::Entry::item);
    const std::vector<std::string> contents =
        options.shows_contents ? read_contents(graph, objects) : std::vector<std::string>(objects.size());
    std::vector<Dominator> rows;
    for (size_t index = 0; index < objects.size(); ++index) {
        Dominator& row = rows.emplace_back(row_of_object(tree, labels, objects[index]));
        row.contents = contents[index];
        row.path = paths.steps_to(objects[index]);
        row.field = row.path.back().field;
    }
    return rows;
}

}  // namespace perf_java::heap
