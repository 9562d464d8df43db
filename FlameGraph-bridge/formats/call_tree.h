#pragma once

#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "formats/options.h"
#include "os/text.h"

namespace perf_java {

struct TreeOptions {
    size_t metric = 0;
    /// Also adds up metric 1, which in a comparison is the earlier profile.
    bool has_baseline = false;
    /// Gives the frame at the root of a thread's stacks, or nothing for none. Unset merges the threads.
    std::function<std::string(ThreadId)> thread_root;
    /// Adds the kind suffixes, and so keeps a method's kinds apart.
    bool annotate = false;
    /// Turns the stacks over, so that they merge from the leaves.
    bool reverse = false;
    /// Merges only samples that follow each other, as a flame chart does.
    bool keep_order = false;
    /// Makes a name fit for the output. Names that come out the same are merged.
    std::function<std::string(std::string_view)> spell = printable;
};

/// A profile's stacks as a writer shows them: frames that read the same are one node.
///
/// Siblings merge only when their parent's children are asked for, so what is too small to show costs little.
class CallTree {
public:
    using NodeId = uint32_t;
    /// Labels are numbered in the order of their bytes.
    using LabelId = uint32_t;
    static constexpr NodeId root = 0;

    struct Weights {
        uint64_t self = 0;
        uint64_t total = 0;
    };

    CallTree(const Profile& profile, const TreeOptions& options);

    /// Sets `children`, by label or, with `keep_order`, by time. Ask once for each node.
    void take_children(NodeId parent, std::vector<NodeId>& children);

    const std::vector<std::string>& labels() const { return labels_; }
    LabelId label_id(NodeId node) const { return entries_[nodes_[node].entry].label; }
    const std::string& label(NodeId node) const { return labels_[label_id(node)]; }
    /// The kind of the heaviest frame that went into the node.
    FrameKind kind(NodeId node) const { return entries_[nodes_[node].entry].kind; }
    const Weights& weights(NodeId node) const { return nodes_[node].weights; }
    /// These two hold even where the weights are zero.
    bool ends_a_stack(NodeId node) const { return nodes_[node].ends_a_stack; }
    bool has_children(NodeId node) const { return nodes_[node].first_child != root; }
    Weights baseline(NodeId node) const { return baselines_.empty() ? Weights{} : baselines_[node]; }
    /// With `keep_order`, the weight of the samples before the node's first.
    uint64_t start(NodeId node) const { return starts_[node]; }

private:
    /// One for each of the profile's frames, then one for each thread, then one for a stack with no frames.
    struct Entry {
        LabelId label = 0;
        FrameKind kind = FrameKind::label;
    };
    struct Node {
        uint32_t entry : 31 = 0;
        bool ends_a_stack : 1 = false;
        NodeId parent = root;
        /// The root is no one's child or sibling, so it stands for none.
        NodeId first_child = root;
        NodeId next_sibling = root;
        Weights weights;
    };

    void make_labels(const Profile& profile, const TreeOptions& options);
    void add_shared_stacks(const Profile& profile, const TreeOptions& options);
    void add_separate_stacks(const Profile& profile, const TreeOptions& options);
    NodeId add_node(NodeId parent, uint32_t entry);
    void add_weight(NodeId node, std::span<const uint64_t> values, const TreeOptions& options);
    void merge_into(NodeId kept, NodeId other);

    std::vector<std::string> labels_;
    std::vector<Entry> entries_;
    /// For each thread, the entry of its root frame, if it has one.
    std::vector<std::optional<uint32_t>> thread_entries_;
    std::vector<Node> nodes_;
    std::vector<Weights> baselines_;
    std::vector<uint64_t> starts_;
};

/// What --threads and --annotate ask for. The result refers to `profile`.
TreeOptions tree_options(const Profile& profile, const WriteOptions& options);

}  // namespace perf_java
