#include <fmt/core.h>

#include <algorithm>

#include "formats/call_tree.h"
#include "formats/text/views.h"
#include "os/error.h"
#include "profile/calls.h"
#include "profile/copier.h"
#include "profile/units.h"

namespace perf_java::views {
namespace {

/// Depth first, and the heaviest of siblings first.
Rows<TreeNode> tree_nodes(CallTree tree, const Profile& whole, const ViewOptions& options) {
    const double least = options.min_percent / 100 * static_cast<double>(tree.weights(CallTree::root).total);
    struct Pending {
        CallTree::NodeId id;
        uint32_t depth;
        bool has_siblings;
        bool is_last_sibling;
    };
    std::vector<Pending> pending;
    std::vector<CallTree::NodeId> children;
    const auto add_children = [&](CallTree::NodeId parent, uint32_t depth) {
        tree.take_children(parent, children);
        std::erase_if(children, [&](auto child) {
            return tree.weights(child).total == 0 || static_cast<double>(tree.weights(child).total) < least;
        });
        std::ranges::stable_sort(children, std::greater{},
                                 [&](auto child) { return tree.weights(child).total; });
        for (size_t index = children.size(); index-- > 0;) {
            pending.push_back({children[index], depth, children.size() > 1, index + 1 == children.size()});
        }
    };
    const size_t most = rows_to_show(SIZE_MAX, options.limit, 200);
    Rows<TreeNode> nodes;
    for (add_children(CallTree::root, 0); !pending.empty();) {
        const Pending node = pending.back();
        pending.pop_back();
        if (const CallTree::Weights& weights = tree.weights(node.id); nodes.shown.size() < most) {
            nodes.shown.push_back({node.depth, tree.label(node.id), share_of(whole, weights.total),
                                   share_of(whole, weights.self), node.has_siblings, node.is_last_sibling});
        } else {
            ++nodes.omitted;
        }
        add_children(node.id, node.depth + 1);
    }
    return nodes;
}

/// Only a fork indents, so that a deep stack stays on the screen.
std::string tree_text(const Rows<TreeNode>& nodes, const Metric& metric, const char* self_heading) {
    TextTable table{{"total", amount_heading(metric), self_heading, "method"}};
    // The branches of the forks above, and how much of that a node of each depth has.
    std::string indent;
    std::vector<size_t> indent_lengths{0};
    for (const TreeNode& node : nodes.shown) {
        indent_lengths.resize(node.depth + 1);
        indent.resize(indent_lengths.back());
        table.add({percent_cell(node.total.percent), amount_cell(node.total, metric),
                   node.self.amount.value == 0 ? "" : percent_cell(node.self.percent),
                   indent + (node.has_siblings ? "+- " : "") + node.name});
        indent += !node.has_siblings ? "" : node.is_last_sibling ? "   " : "|  ";
        indent_lengths.push_back(indent.size());
    }
    return table.text(nodes.omitted);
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

TreeView tree_view(const Profile& profile, const WriteOptions& options) {
    return {track_facts(profile),
            tree_nodes({profile, tree_options(profile, options)}, profile, options.view)};
}

std::string text_of(const TreeView& view) {
    return calls_note(view.track) + tree_text(view.nodes, view.track.metric, "self");
}

CallersView callers_view(const Profile& profile, const WriteOptions& options) {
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
    const std::vector<uint64_t> self = self_weights(profile);
    const auto callers_of = [&](const MethodTotal& method) {
        CallTree tree{stacks_up_to(profile, self, method.name),
                      {.annotate = options.annotate, .reverse = true}};
        return CallersOfMethod{{std::string{profile.text(method.name)}, share_of(profile, method.self),
                                share_of(profile, method.total)},
                               tree_nodes(std::move(tree), profile, options.view)};
    };
    // Any other --limit is for the rows of each tree.
    const int most_methods = options.view.limit == 0 ? 0 : 10;
    return {track_facts(profile), first_rows(methods, most_methods, 0, callers_of)};
}

std::string text_of(const CallersView& view) {
    std::vector<std::string> parts;
    for (const auto& [method, nodes] : view.methods.shown) {
        const std::string weights = view.track.is_weighed_by_calls
                                        ? amount_with_unit(method.self.amount.value, view.track.metric)
                                        : fmt::format("self {}, total {}", percent_cell(method.self.percent),
                                                      percent_cell(method.total.percent));
        parts.push_back(fmt::format("Callers of {} ({})\n{}", printable(method.name), weights,
                                    tree_text(nodes, view.track.metric, "as root")));
    }
    if (view.methods.omitted > 0) {
        parts.push_back(fmt::format("({} more methods match; --limit 0 shows all)\n", view.methods.omitted));
    }
    return join(parts, "\n");
}

}  // namespace perf_java::views
