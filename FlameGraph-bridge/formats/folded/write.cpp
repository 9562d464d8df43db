#include "formats/folded/write.h"

#include <algorithm>
#include <array>

#include "formats/piece_writer.h"
#include "os/work_ahead.h"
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

/// A label, and what follows it in its line.
struct FoldedWord {
    std::string_view label;
    size_t offset;
    bool goes_on;
    uint64_t weight;
    uint64_t baseline;
};

/// Gives a tree's labels in the order of their lines.
class FoldedWalk {
public:
    FoldedWalk(CallTree& tree, bool has_baseline)
        : tree_{tree}, has_baseline_{has_baseline}, ranks_{folded_ranks(tree.labels())} {
        add_children(CallTree::root, 0);
    }

    /// Sets some of the next words, or none at the end. Gives whether there are more.
    bool take(std::vector<FoldedWord>& words) {
        constexpr size_t most_words = 4096;
        for (words.clear(); !pending_.empty() && words.size() < most_words;) {
            const FoldedPart part = pending_.back();
            pending_.pop_back();
            const std::string_view label = tree_.label(part.node);
            words.push_back({label, part.offset, part.goes_on, tree_.weights(part.node).self,
                             tree_.baseline(part.node).self});
            if (part.goes_on) {
                add_children(part.node, part.offset + label.size() + 1);
            }
        }
        return !pending_.empty();
    }

private:
    void add_children(CallTree::NodeId parent, size_t offset) {
        const size_t first = pending_.size();
        tree_.take_children(parent, children_);
        for (const CallTree::NodeId child : children_) {
            if (tree_.has_children(child)) {
                pending_.push_back({child, ranks_[2 * tree_.label_id(child) + 1], offset, true});
            }
            // difffolded.pl keeps a line whose earlier count it has scaled to nothing.
            if (has_baseline_ ? tree_.ends_a_stack(child) : tree_.weights(child).self > 0) {
                pending_.push_back({child, ranks_[2 * tree_.label_id(child)], offset, false});
            }
        }
        if (pending_.size() - first > 1) {
            std::ranges::sort(std::span{pending_}.subspan(first), std::greater{}, &FoldedPart::rank);
        }
    }

    CallTree& tree_;
    bool has_baseline_;
    std::vector<uint32_t> ranks_;
    std::vector<FoldedPart> pending_;
    std::vector<CallTree::NodeId> children_;
};

}  // namespace

void write_folded(const Profile& profile, TreeOptions options, OutputFile& output) {
    options.spell = [](std::string_view name) {
        std::string label = printable(name);
        std::ranges::replace(label, ';', ':');
        return label;
    };
    CallTree tree{profile, options};
    const int decimals = profile.metrics()[options.metric].decimals;

    // Walking the tree takes nearly as long as writing its lines, so it runs ahead on a second thread.
    FoldedWalk walk{tree, options.has_baseline};
    struct alignas(64) Slot {
        std::vector<FoldedWord> words;
    };
    std::array<Slot, 4> slots;
    WorkAhead walking{slots.size(), [&](size_t slot) { return walk.take(slots[slot].words); }};
    PieceWriter out{output};
    std::string line;
    for (std::span<const FoldedWord> words = slots[walking.next()].words; !words.empty();
         words = slots[walking.next()].words) {
        for (const FoldedWord& word : words) {
            line.resize(word.offset);
            line += word.label;
            line += word.goes_on ? ';' : ' ';
            if (word.goes_on) {
                continue;
            }
            out.append(line);
            if (options.has_baseline) {
                out.append(exact_amount(word.baseline, decimals, false)).append(" ");
            }
            out.append(exact_amount(word.weight, decimals, false)).append("\n");
        }
    }
    out.flush();
}

void write_folded_stacks(const Profile& profile, const WriteOptions& options, OutputFile& file) {
    write_folded(profile, tree_options(profile, options), file);
}

void write_folded_diff(const Comparison& comparison, const DiffOptions& options, OutputFile& file) {
    write_folded(compared(comparison.before.profile, comparison.after.profile, options.normalize, 2),
                 {.has_baseline = true}, file);
}

}  // namespace perf_java
