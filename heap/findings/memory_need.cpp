#include "heap/findings/memory_need.h"

#include <fmt/core.h>

#include "heap/findings/inspections/inspections.h"
#include "heap/findings/suspects.h"
#include "heap/graph/dominators.h"
#include "os/text.h"

namespace perf_java::heap {
namespace {

constexpr std::string_view class_list_follows = "Only the classes can be listed, without retained sizes.";

constexpr uint64_t fewest_steps = 20'000;

uint64_t memory_for_tables(const Dump& dump) {
    const uint64_t graph = 8 * dump.objects() + 4 * Graph::count_slots(dump) + dump.bytes() / 32;
    return graph + memory_for_stacks(dump) + (12 << 20) + 4096 * dump.classes().size();
}

/// The dominator tree and each object's path; then either its holder and the inspections, or a second search.
uint64_t memory_for_findings(const Dump& dump) {
    return (13 + 4 + 4) * dump.objects() + std::max(4 * dump.objects(), Inspections::memory_for(dump));
}

uint64_t memory_for_analysis(const Dump& dump, uint64_t edges) {
    return memory_for_tables(dump) +
           std::max(memory_for_findings(dump) + fewest_steps * MergedTree::bytes_for_step,
                    memory_for_dominators(dump.objects(), edges));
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

size_t steps_that_fit(const Dump& dump, const MemoryBudget& memory) {
    const uint64_t room = memory.free.left() / 10 * 9;
    const uint64_t taken = memory_for_tables(dump) + memory_for_findings(dump) + memory.for_outputs;
    return std::clamp((room - std::min(room, taken)) / MergedTree::bytes_for_step, fewest_steps,
                      300'000 + dump.objects() / 200);
}

void check_fit(const Dump& dump, const MemoryBudget& memory) {
    if (dump.objects() > most_objects) {
        throw TooLarge{fmt::format("{} has {} objects, and the limit is {}", dump.file().name(),
                                   with_commas(dump.objects()), with_commas(most_objects)),
                       std::string{class_list_follows}};
    }
    check_memory(dump, 0, Graph::count_slots(dump), memory);
}

void check_fit(const Graph& graph, const MemoryBudget& memory) {
    check_memory(graph.dump(), graph.edges(), graph.edges(), memory);
}

}  // namespace perf_java::heap
