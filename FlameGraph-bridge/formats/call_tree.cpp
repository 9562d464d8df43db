#include "formats/call_tree.h"

#include <algorithm>
#include <numeric>
#include <utility>

#include "os/fresh_pages.h"
#include "profile/spelling.h"

namespace perf_java {

CallTree::CallTree(const Profile& profile, const TreeOptions& options) {
    make_labels(profile, options);
    nodes_.reserve(profile.stacks().size() + 2 * profile.threads().size());
    // A filter may have left most stacks without samples, and then few samples.
    reserve_pages(nodes_, std::min(profile.stacks().size(), 16 * profile.samples().size()));
    nodes_.emplace_back();
    if (options.reverse || options.keep_order) {
        add_separate_stacks(profile, options);
    } else {
        add_shared_stacks(profile, options);
    }
    baselines_.resize(options.has_baseline ? nodes_.size() : 0);
    for (NodeId id = nodes_.size() - 1; id != root; --id) {
        Node& parent = nodes_[nodes_[id].parent];
        parent.weights.total += nodes_[id].weights.total;
        nodes_[id].next_sibling = std::exchange(parent.first_child, id);
        if (options.has_baseline) {
            baselines_[nodes_[id].parent].total += baselines_[id].total;
        }
    }
}

void CallTree::make_labels(const Profile& profile, const TreeOptions& options) {
    std::vector<std::string> texts;
    texts.reserve(profile.frames().size() + profile.threads().size() + 1);
    for (const Frame& frame : profile.frames()) {
        texts.push_back(options.spell(profile.text(frame.name)));
        texts.back() += options.annotate ? kind_suffix(frame.kind) : "";
        entries_.push_back({.kind = frame.kind});
    }
    thread_entries_.resize(profile.threads().size());
    for (ThreadId thread = 0; options.thread_root && thread < thread_entries_.size(); ++thread) {
        if (const std::string name = options.thread_root(thread); !name.empty()) {
            thread_entries_[thread] = texts.size();
            texts.push_back(options.spell(name));
        }
    }
    texts.emplace_back("[no stack]");
    entries_.resize(texts.size());

    std::vector<uint32_t> order(texts.size());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, [&](uint32_t a, uint32_t b) { return texts[a] < texts[b]; });
    for (const uint32_t entry : order) {
        if (labels_.empty() || labels_.back() != texts[entry]) {
            labels_.push_back(std::move(texts[entry]));
        }
        entries_[entry].label = labels_.size() - 1;
    }
}

CallTree::NodeId CallTree::add_node(NodeId parent, uint32_t entry) {
    nodes_.push_back({.entry = entry, .parent = parent});
    return nodes_.size() - 1;
}

void CallTree::add_weight(NodeId node, std::span<const uint64_t> values, const TreeOptions& options) {
    nodes_[node].ends_a_stack = true;
    nodes_[node].weights.self += values[options.metric];
    nodes_[node].weights.total += values[options.metric];
    if (options.has_baseline) {
        baselines_.resize(nodes_.size());
        baselines_[node].self += values[1];
        baselines_[node].total += values[1];
    }
}

/// Under each thread's root, a stack of the profile becomes at most one node.
void CallTree::add_shared_stacks(const Profile& profile, const TreeOptions& options) {
    // One more than the label of each sample's thread, or 0 if that has no root frame.
    std::vector<LabelId> root_labels;
    root_labels.reserve(profile.samples().size());
    for (const Sample& sample : profile.samples()) {
        const std::optional<uint32_t> entry = thread_entries_[sample.thread];
        root_labels.push_back(entry ? entries_[*entry].label + 1 : 0);
    }
    const auto root_label = [&](uint32_t sample) { return root_labels[sample]; };
    std::vector<uint32_t> order(profile.samples().size());
    std::iota(order.begin(), order.end(), 0);
    if (options.thread_root) {
        std::ranges::stable_sort(order, {}, root_label);
    }
    // A node that is older than the thread's root belongs to an earlier thread.
    std::vector<NodeId> node_of(profile.stacks().size());
    std::vector<StackId> path;
    NodeId thread_root = root;
    LabelId current_label = 0;
    for (const uint32_t index : order) {
        const Sample& sample = profile.samples()[index];
        if (std::exchange(current_label, root_label(index)) != root_label(index)) {
            thread_root = add_node(root, *thread_entries_[sample.thread]);
        }
        StackId stack = sample.stack;
        for (; stack != empty_stack && node_of[stack] <= thread_root;
             stack = profile.stacks()[stack].parent) {
            path.push_back(stack);
        }
        NodeId node = stack == empty_stack ? thread_root : node_of[stack];
        for (; !path.empty(); path.pop_back()) {
            node = node_of[path.back()] = add_node(node, profile.stacks()[path.back()].frame);
        }
        add_weight(node == root ? add_node(root, entries_.size() - 1) : node, profile.values(index), options);
    }
}

/// Each sample shares only what it has in common with the one before.
void CallTree::add_separate_stacks(const Profile& profile, const TreeOptions& options) {
    std::vector<NodeId> open;
    uint64_t start = 0;
    for (size_t index = 0; index < profile.samples().size(); ++index) {
        const Sample& sample = profile.samples()[index];
        std::vector<uint32_t> path = profile.frames_of(sample.stack);
        if (const std::optional<uint32_t> entry = thread_entries_[sample.thread]; entry || path.empty()) {
            path.insert(path.begin(), entry.value_or(entries_.size() - 1));
        }
        if (options.reverse) {
            std::ranges::reverse(path);
        }
        size_t depth = 0;
        while (depth < std::min(open.size(), path.size()) &&
               label_id(open[depth]) == entries_[path[depth]].label) {
            ++depth;
        }
        for (open.resize(depth); depth < path.size(); ++depth) {
            open.push_back(add_node(open.empty() ? root : open.back(), path[depth]));
        }
        add_weight(open.back(), profile.values(index), options);
        if (options.keep_order) {
            starts_.resize(nodes_.size(), start);
            start += profile.values(index)[options.metric];
        }
    }
}

void CallTree::merge_into(NodeId kept, NodeId other) {
    const auto add = [](Weights& sum, const Weights& more) {
        sum.self += more.self;
        sum.total += more.total;
    };
    add(nodes_[kept].weights, nodes_[other].weights);
    nodes_[kept].ends_a_stack |= nodes_[other].ends_a_stack;
    if (!baselines_.empty()) {
        add(baselines_[kept], baselines_[other]);
    }
    // Moves each child to the front of the kept node's list.
    for (NodeId child = nodes_[other].first_child; child != root;) {
        child = std::exchange(nodes_[child].next_sibling, std::exchange(nodes_[kept].first_child, child));
    }
}

void CallTree::take_children(NodeId parent, std::vector<NodeId>& children) {
    children.clear();
    for (NodeId child = nodes_[parent].first_child; child != root; child = nodes_[child].next_sibling) {
        children.push_back(child);
    }
    if (children.size() < 2 || !starts_.empty()) {
        return;
    }
    std::ranges::sort(children, [&](NodeId a, NodeId b) {
        return label_id(a) != label_id(b)
                   ? label_id(a) < label_id(b)
                   : std::pair{weights(b).total, kind(a)} < std::pair{weights(a).total, kind(b)};
    });
    size_t last = 0;
    for (size_t next = 1; next < children.size(); ++next) {
        if (label_id(children[next]) == label_id(children[last])) {
            merge_into(children[last], children[next]);
        } else {
            children[++last] = children[next];
        }
    }
    children.resize(last + 1);
}

TreeOptions tree_options(const Profile& profile, const WriteOptions& options) {
    TreeOptions tree{.annotate = options.annotate};
    if (options.threads && profile.threads().size() > 1) {
        tree.thread_root = std::bind_front(thread_label, std::cref(profile));
    }
    return tree;
}

}  // namespace perf_java
