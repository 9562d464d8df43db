#pragma once

#include "heap/findings/holder_tree.h"

/// What changed between two heaps. Addresses differ from dump to dump, so all is matched by name.
namespace perf_java::heap {

/// What a comparison needs of one heap, so that two graphs are never in memory together.
struct Snapshot {
    DumpFacts dump;
    std::vector<ClassRow> classes;
    /// Absent for a class list alone.
    std::optional<HolderTree> holders;
};

struct ClassChange {
    std::string name;
    uint64_t instances_before = 0;
    uint64_t instances_after = 0;
    uint64_t bytes_before = 0;
    uint64_t bytes_after = 0;
};

struct HolderChange {
    /// "Cache.map, under Shop.INSTANCE".
    std::string holder;
    uint64_t bytes_before = 0;
    uint64_t bytes_after = 0;
    /// The class of what piled up or went.
    std::string name;
    uint64_t objects_before = 0;
    uint64_t objects_after = 0;
    std::vector<Step> path;
};

/// What grew most comes first, and what shrank most last. Changes that a cut dump could explain are left out.
struct Growth {
    DumpFacts before;
    DumpFacts after;
    /// Only those that changed.
    std::vector<ClassChange> classes;
    /// Only those whose change is a thousandth of the live heap. Garbage is left out.
    /// Absent unless both sides have holders.
    std::optional<std::vector<HolderChange>> holders;
};

/// The holder trees must share their LabelTable.
Growth compare_heaps(const Snapshot& before, const Snapshot& after);

template <typename Change>
int64_t bytes_gained(const Change& change) {
    return static_cast<int64_t>(change.bytes_after - change.bytes_before);
}

}  // namespace perf_java::heap
