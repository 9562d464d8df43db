#include <fmt/core.h>

#include <algorithm>

#include "formats/call_tree.h"
#include "formats/text/table.h"
#include "formats/text/views.h"
#include "os/error.h"
#include "profile/calls.h"
#include "profile/copier.h"
#include "profile/units.h"

namespace perf_java {
namespace {

/// A node that is still to be printed.
struct TreeRow {
    CallTree::NodeId node;
    /// How much of the indent, which draws the branches of the forks above, is its callers'.
    size_t indent_length;
    /// What it adds to that in its own row, and in the rows under it.
    const char* own_mark;
    const char* mark_below;
};

/// Heaviest first. Only a fork indents, so that a deep stack stays on the screen.
std::string tree_table(CallTree tree, const Profile& whole, const ViewOptions& options,
                       const char* self_heading) {
    const Metric& metric = whole.metrics()[0];
    const double least = options.min_percent / 100 * static_cast<double>(tree.weights(CallTree::root).total);
    TextTable table{{"total", amount_heading(metric), self_heading, "method"}};
    std::vector<TreeRow> pending;
    std::vector<CallTree::NodeId> children;
    std::string indent;
    const auto add_children = [&](CallTree::NodeId parent) {
        tree.take_children(parent, children);
        std::erase_if(children, [&](auto child) {
            return tree.weights(child).total == 0 || static_cast<double>(tree.weights(child).total) < least;
        });
        std::ranges::stable_sort(children, std::greater{},
                                 [&](auto child) { return tree.weights(child).total; });
        for (size_t index = children.size(); index-- > 0;) {
            const char* const below = index + 1 == children.size() ? "   " : "|  ";
            const bool is_fork = children.size() > 1;
            pending.push_back({children[index], indent.size(), is_fork ? "+- " : "", is_fork ? below : ""});
        }
    };
    const size_t most = rows_to_show(SIZE_MAX, options.limit, 200);
    size_t rows = 0;
    for (add_children(CallTree::root); !pending.empty(); ++rows) {
        const TreeRow row = pending.back();
        pending.pop_back();
        indent.resize(row.indent_length);
        if (const CallTree::Weights& weights = tree.weights(row.node); rows < most) {
            table.add({share_text(weights.total, whole.total()), short_amount(weights.total, metric),
                       weights.self == 0 ? "" : share_text(weights.self, whole.total()),
                       indent + row.own_mark + tree.label(row.node)});
        }
        indent += row.mark_below;
        add_children(row.node);
    }
    return table.text(rows - std::min(rows, most));
}

/// The stacks that hold `method`, each cut at its innermost call of it. Of calls, only its own count.
Profile stacks_up_to(const Profile& profile, const std::vector<uint64_t>& self, TextId method) {
    std::vector<StackId> innermost(profile.stacks().size());
    std::vector<uint64_t> weights(innermost.size());
    const bool needs_leaf = is_weighed_by_calls(profile);
    for (StackId id = 1; id < innermost.size(); ++id) {
        const StackNode& node = profile.stacks()[id];
        innermost[id] = profile.frames()[node.frame].name == method ? id
                        : needs_leaf                                ? empty_stack
                                                                    : innermost[node.parent];
        weights[innermost[id]] += self[id];
    }
    Profile cut{{profile.metrics()[0]}};
    Copier copier{profile, cut};
    for (StackId id = 1; id < weights.size(); ++id) {
        if (weights[id] > 0) {
            cut.add({copier.stack(id)}, weights[id]);
        }
    }
    return cut;
}

}  // namespace

std::string tree_view(const Profile& profile, const WriteOptions& options) {
    return tree_table({profile, tree_options(profile, options)}, profile, options.view, "self");
}

std::string callers_view(const Profile& profile, const WriteOptions& options) {
    std::vector<MethodTotal> methods = matching_methods(profile, options.view.method);
    if (is_weighed_by_calls(profile)) {
        std::erase_if(methods, [](const MethodTotal& method) { return method.self == 0; });
        if (methods.empty()) {
            throw Error{"The calls of that method were not counted",
                        "`--view calls` lists those that were. For its time, add --metric self_time."};
        }
    }
    if (options.view.method.empty()) {
        methods.resize(std::min<size_t>(methods.size(), 1));
    }
    std::ranges::stable_sort(methods, std::greater{}, &MethodTotal::total);
    constexpr size_t most_methods = 10;
    const size_t shown = options.view.limit == 0 ? methods.size() : std::min(methods.size(), most_methods);
    const std::vector<uint64_t> self = self_weights(profile);
    std::vector<std::string> parts;
    for (const MethodTotal& method : std::span{methods}.first(shown)) {
        CallTree tree{stacks_up_to(profile, self, method.name),
                      {.annotate = options.annotate, .reverse = true}};
        const std::string weights =
            is_weighed_by_calls(profile)
                ? amount_with_unit(method.self, profile.metrics()[0])
                : fmt::format("self {}, total {}", share_text(method.self, profile.total()),
                              share_text(method.total, profile.total()));
        parts.push_back(fmt::format("Callers of {} ({})\n{}", printable(profile.text(method.name)), weights,
                                    tree_table(std::move(tree), profile, options.view, "as root")));
    }
    if (shown < methods.size()) {
        parts.push_back(
            fmt::format("({} more methods match; --limit 0 shows all)\n", methods.size() - shown));
    }
    return join(parts, "\n");
}

}  // namespace perf_java
