#include "formats/folded/write.h"

#include <algorithm>

#include "profile/comparison.h"
#include "profile/units.h"

namespace perf_java {
namespace {

/// A node's own line, or all the lines that go on from it.
struct FoldedPart {
    CallTree::NodeId node;
    uint32_t rank;
    /// How much of the line its callers take.
    size_t offset;
    bool goes_on;
};

/// Lines sort as `a`, `a.b`, `a;c`, so a name's own line and its callees' lines need not be neighbours.
/// Gives the place of label i at 2i, and that of label i followed by `;` at 2i + 1.
std::vector<uint32_t> folded_ranks(const std::vector<std::string>& labels) {
    std::vector<uint32_t> ranks(2 * labels.size());
    // The labels that the current one starts with, and whose `;` sorts after it. Longer ones close first.
    std::vector<uint32_t> open;
    uint32_t next = 0;
    for (uint32_t id = 0; id <= labels.size(); ++id) {
        for (; !open.empty(); open.pop_back()) {
            const std::string& start = labels[open.back()];
            if (id < labels.size() && labels[id].starts_with(start) &&
                static_cast<unsigned char>(labels[id][start.size()]) < ';') {
                break;
            }
            ranks[2 * open.back() + 1] = next++;
        }
        if (id < labels.size()) {
            ranks[2 * id] = next++;
            open.push_back(id);
        }
    }
    return ranks;
}

}  // namespace

void write_folded(const Profile& profile, TreeOptions options, OutputFile& output) {
    options.spell = [](std::string_view name) {
        std::string label = printable(name);
        std::ranges::replace(label, ';', ':');
        return label;
    };
    CallTree tree{profile, options};
    const std::vector<uint32_t> ranks = folded_ranks(tree.labels());
    const int decimals = profile.metrics()[options.metric].decimals;

    std::vector<FoldedPart> pending;
    std::vector<CallTree::NodeId> children;
    const auto add_children = [&](CallTree::NodeId parent, size_t offset) {
        const size_t first = pending.size();
        tree.take_children(parent, children);
        for (const CallTree::NodeId child : children) {
            if (tree.has_children(child)) {
                pending.push_back({child, ranks[2 * tree.label_id(child) + 1], offset, true});
            }
            // difffolded.pl keeps a line whose earlier count it has scaled to nothing.
            if (options.has_baseline ? tree.ends_a_stack(child) : tree.weights(child).self > 0) {
                pending.push_back({child, ranks[2 * tree.label_id(child)], offset, false});
            }
        }
        if (pending.size() - first > 1) {
            std::ranges::sort(std::span{pending}.subspan(first), std::greater{}, &FoldedPart::rank);
        }
    };
    std::string line;
    for (add_children(CallTree::root, 0); !pending.empty();) {
        const FoldedPart part = pending.back();
        pending.pop_back();
        line.resize(part.offset);
        line += tree.label(part.node);
        if (part.goes_on) {
            line += ';';
            add_children(part.node, line.size());
            continue;
        }
        if (options.has_baseline) {
            line.append(" ").append(exact_amount(tree.baseline(part.node).self, decimals, false));
        }
        line.append(" ").append(exact_amount(tree.weights(part.node).self, decimals, false)).append("\n");
        output.write(line);
    }
}

void write_folded_stacks(const Profile& profile, const WriteOptions& options, OutputFile& file) {
    write_folded(profile, tree_options(profile, options), file);
}

void write_folded_diff(const Comparison& comparison, const DiffOptions& options, OutputFile& file) {
    write_folded(compared(comparison.before.profile, comparison.after.profile, options.normalize, 2),
                 {.has_baseline = true}, file);
}

}  // namespace perf_java
