#include "heap/findings/memory_need.h"

#include <fmt/core.h>
#include <unistd.h>

#include "heap/findings/inspections/inspections.h"
#include "heap/findings/suspects.h"
#include "heap/graph/dominators.h"
#include "os/headroom.h"
#include "os/text.h"

namespace perf_java::heap {
namespace {

constexpr std::string_view class_list_follows = "Only the classes can be listed, without retained sizes.";

uint64_t memory_for_analysis(const Dump& dump, uint64_t edges) {
    const uint64_t graph = 8 * dump.objects() + 4 * Graph::count_slots(dump) + dump.bytes() / 32;
    // The dominator tree, each object's path, and its place in the queue or its holder.
    const uint64_t findings = (13 + 4 + 4) * dump.objects() + Inspections::memory_for(dump);
    const uint64_t merged_trees = 64 * std::min(dump.objects(), MergedTree::most_nodes_for(dump.objects()));
    const uint64_t tables =
        (16 << 20) + merged_trees + 4096 * dump.classes().size() + 64 * dump.census().tally.roots.size();
    return graph + std::max(findings, memory_for_dominators(dump.objects(), edges)) + tables;
}

/// There are from `least_edges` to about `likely_edges`. The first decides, and the second is the advice.
void check_memory(const Dump& dump, uint64_t least_edges, uint64_t likely_edges, const MemoryBudget& memory) {
    // A tenth stays free, since the JVM may live under the same limit.
    const auto needed = [&](uint64_t edges) {
        return (memory_for_analysis(dump, edges) + memory.for_outputs) / 9 * 10;
    };
    if (needed(least_edges) > memory.free.left()) {
        throw TooLarge{
            fmt::format("The {} objects of {} need {} of memory, and {} leaves {}",
                        with_commas(dump.objects()), dump.file().name(), bytes_text(needed(likely_edges)),
                        memory.free.source, bytes_text(memory.free.left())),
            fmt::format("Run this where that much is free. {}", class_list_follows)};
    }
}

}  // namespace

Supply free_memory() {
    const std::optional<ProcessStatus> own = read_process_status(getpid());
    return own ? read_headroom(*own).memory : Supply{};
}

const Dump& checked_to_fit(const Dump& dump, const MemoryBudget& memory) {
    if (dump.objects() > most_objects) {
        throw TooLarge{fmt::format("{} has {} objects, and the limit is {}", dump.file().name(),
                                   with_commas(dump.objects()), with_commas(most_objects)),
                       std::string{class_list_follows}};
    }
    check_memory(dump, 0, Graph::count_slots(dump), memory);
    return dump;
}

const Graph& checked_to_fit(const Graph& graph, const MemoryBudget& memory) {
    check_memory(graph.dump(), graph.edges(), graph.edges(), memory);
    return graph;
}

}  // namespace perf_java::heap
