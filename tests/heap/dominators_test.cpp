#include <gtest/gtest.h>

#include <random>
#include <set>

#include "tests/heap/written_heap.h"

namespace perf_java::test {
namespace {

using heap::Strength;

/// Arrays that refer to each other at random, and references of each kind among them.
struct RandomGraph {
    struct Node {
        Id id = 0;
        uint64_t size = 0;
        std::vector<size_t> targets;
        Strength strength = Strength::strong;
    };

    explicit RandomGraph(uint32_t seed) {
        std::mt19937 random{seed};
        const size_t count = 2 + random() % 70;
        const size_t most_targets = 2 + random() % 4;
        // Near targets make long chains and circles.
        const size_t reach = random() % 2 == 0 ? count : 5;
        for (size_t index = 0; index < count; ++index) {
            Node& node = nodes.emplace_back();
            node.strength =
                random() % 6 == 0 ? Strength{static_cast<uint8_t>(1 + random() % 3)} : Strength::strong;
            node.targets.resize(node.strength == Strength::strong ? random() % most_targets + random() % 2
                                                                  : 1);
            std::ranges::generate(node.targets,
                                  [&] { return (index + count - 1 + random() % reach) % count; });
            node.size = node.strength == Strength::strong ? 16 + (node.targets.size() + 1) / 2 * 8 : 16;
            node.id =
                node.strength == Strength::strong
                    ? heap.add_array(std::vector<Id>(node.targets.size()))
                    : heap.add_reference(
                          std::array{"", "Soft", "Weak", "Final"}[static_cast<size_t>(node.strength)], 0);
        }
        for (const Node& node : nodes) {
            for (size_t slot = 0; slot < node.targets.size(); ++slot) {
                heap.set(node.id, slot, nodes[node.targets[slot]].id);
            }
        }
        for (size_t left = 1 + random() % 3; left > 0; --left) {
            roots.push_back(random() % count);
            heap.add_root(nodes[roots.back()].id);
        }
    }

    std::set<size_t> reached(Strength weakest, size_t without = SIZE_MAX) const {
        std::set<size_t> seen;
        for (std::vector<size_t> next = roots; !next.empty();) {
            const size_t index = next.back();
            next.pop_back();
            if (index != without && seen.insert(index).second && nodes[index].strength <= weakest) {
                next.insert(next.end(), nodes[index].targets.begin(), nodes[index].targets.end());
            }
        }
        return seen;
    }

    uint64_t bytes_of(const std::set<size_t>& indexes) const {
        uint64_t bytes = 0;
        for (const size_t index : indexes) {
            bytes += nodes[index].size;
        }
        return bytes;
    }

    WrittenHeap heap;
    std::vector<Node> nodes;
    std::vector<size_t> roots;
};

TEST(HeapDominators, RetainWhatTheRemovalOfAnObjectWouldFree) {
    size_t holders = 0;
    for (uint32_t seed = 1; seed <= 300; ++seed) {
        const RandomGraph graph{seed};
        const Analysed analysed{graph.heap.file({.id_size = seed % 2 == 0 ? 4U : 8U, .shuffle_seed = seed})};
        const std::set<size_t> strong = graph.reached(Strength::strong);
        for (const size_t index : strong) {
            const uint64_t freed =
                graph.bytes_of(strong) - graph.bytes_of(graph.reached(Strength::strong, index));
            ASSERT_EQ(analysed.retained(graph.nodes[index].id), freed)
                << "seed " << seed << ", node " << index;
            holders += freed > graph.nodes[index].size ? 1 : 0;
        }
    }
    EXPECT_GT(holders, 1000);
}

TEST(HeapDominators, GiveEachObjectTheStrengthOfItsStrongestPath) {
    std::set<Strength> seen;
    for (uint32_t seed = 1; seed <= 200; ++seed) {
        const RandomGraph graph{seed};
        Analysed analysed{graph.heap.file()};
        std::vector<Strength> expected(graph.nodes.size(), Strength::unreachable);
        for (const Strength strength :
             {Strength::finalizing, Strength::weak, Strength::soft, Strength::strong}) {
            for (const size_t index : graph.reached(strength)) {
                expected[index] = strength;
            }
        }
        for (size_t index = 0; index < expected.size(); ++index) {
            ASSERT_EQ(analysed.analysis.tree().strength_of(analysed.object(graph.nodes[index].id)),
                      expected[index])
                << "seed " << seed;
            seen.insert(expected[index]);
        }
        ASSERT_EQ(analysed.report().holders.retained_bytes, analysed.dump->bytes()) << "seed " << seed;
    }
    EXPECT_EQ(seen.size(), heap::strength_count);
}

TEST(HeapDominators, LetTheStrongHolderRetainWhatIsAlsoHeldWeakly) {
    WrittenHeap heap;
    const Id bytes = heap.add_bytes(std::string(1000, 'x'));
    const Id weak = heap.add_reference("Weak", bytes);
    const Id soft = heap.add_reference("Soft", bytes);
    const Id holder = heap.add_array({bytes});
    for (const Id root : {weak, soft, holder}) {
        heap.add_root(root);
    }
    const Analysed analysed{heap.file()};

    EXPECT_EQ(analysed.retained(holder), 24 + 1016);
    EXPECT_EQ(analysed.retained(weak), 16);
    EXPECT_EQ(analysed.retained(soft), 16);
}

/// Each leaf's dominator is the head, at the far end of the list from where the search meets it. That takes
/// ten billion steps if they are climbed one by one.
TEST(HeapDominators, BearALongListWhoseEndsShareManyObjects) {
    constexpr size_t count = 100'000;
    WrittenHeap heap;
    const Id node_class = heap.add_class("Node", {"next", "leaves"});
    std::vector<Id> leaves(count);
    std::ranges::generate(leaves, [&] { return heap.add_bytes(""); });
    const Id tail = heap.add(node_class, {0, heap.add_array(leaves)});
    Id second = tail;
    for (size_t index = 2; index < count; ++index) {
        second = heap.add(node_class, {second});
    }
    const Id head = heap.add(node_class, {second, heap.add_array(leaves)});
    heap.add_root(head);
    Analysed analysed{heap.file({.records_in_segment = 10'000})};

    constexpr uint64_t array = 16 + 4 * count;
    EXPECT_EQ(analysed.retained(tail), 24 + array);
    EXPECT_EQ(analysed.retained(second), 24 * (count - 1) + array);
    EXPECT_EQ(analysed.retained(head), (24 + 16) * count + 2 * array);
    EXPECT_EQ(analysed.report("Node").classes.at(0).retained_bytes, analysed.retained(head));
}

TEST(HeapDominators, KeepAClassAndItsLoaderAliveThroughAnInstance) {
    WrittenHeap heap;
    const Id loader = heap.add(heap.add_class("PluginLoader"));
    const Id plugin_class = heap.add_class("Plugin", {}, 0, loader);
    const Id other_class = heap.add_class("Other", {}, 0, loader);
    const Id cache = heap.add_bytes(std::string(1000, 'x'));
    heap.set_static(other_class, "CACHE", cache);
    const Id plugin = heap.add(plugin_class);
    heap.add_root(plugin);
    const Analysed analysed{heap.file()};

    const heap::DominatorTree& tree = analysed.analysis.tree();
    EXPECT_TRUE(tree.retains(tree.position_of(analysed.object(plugin)), analysed.object(loader)));
    EXPECT_TRUE(tree.retains(tree.position_of(analysed.object(loader)), analysed.object(cache)));
}

}  // namespace
}  // namespace perf_java::test
