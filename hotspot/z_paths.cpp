#include "hotspot/z_paths.h"

#include <array>

namespace perf_java::hotspot {
namespace {

/// The tables of the young and of the old generation, or two of 0.
///
/// HotSpot does not describe its generations, which lie in the ZHeap. Each begins with its number, pointers
/// to the heap's page allocator and page table, and its forwarding table (gc/z/zGeneration.hpp).
std::array<uint64_t, 2> tables_of_generations(const Memory& memory, const ZLayout& fields, uint64_t heap) {
    std::string bytes(32 << 10, '\0');
    bytes.resize(memory.read_some(heap, bytes));
    std::array<uint64_t, 2> tables{};
    for (size_t at = 8; at + 16 <= bytes.size() && (tables[0] == 0 || tables[1] == 0); at += 8) {
        if (const auto number = load<uint8_t>(bytes, at - 8);
            number < tables.size() && load<uint64_t>(bytes, at) == heap + fields.page_allocator.offset &&
            load<uint64_t>(bytes, at + 8) == heap + fields.page_table.offset) {
            tables[number] = fields.slots.read(memory, heap + at + 16);
        }
    }
    return tables[0] != 0 && tables[1] != 0 ? tables : std::array<uint64_t, 2>{};
}

}  // namespace

ZPaths find_z_paths(const Memory& memory, const Vm& vm) {
    if (!vm.flag(memory, "UseZGC").value_or(false)) {
        return {};
    }
    const bool has_generations =
        vm.layout.z_with_generations.stale_colours && vm.flag(memory, "ZGenerational").value_or(true);
    const ZLayout& fields = has_generations ? vm.layout.z_with_generations : vm.layout.z_without_generations;
    const uint64_t globals = fields.globals.read(memory);
    const uint64_t heap = vm.layout.object.heap.read(memory) + fields.heap.offset;
    ZPaths paths{.stale_colours = fields.stale_colours.read(memory, globals),
                 .offset_mask = fields.offset_mask ? memory.word(fields.offset_mask.read(memory, globals))
                                                   : (1ULL << 42) - 1,
                 .start = uint16_t(fields.range.offset),
                 .index_shift = uint16_t(fields.index_shift.offset),
                 .length = uint16_t(fields.length),
                 .entries = uint16_t(fields.entries)};
    if (has_generations) {
#if defined(__x86_64__)
        paths.colour_shift = 13;
#else
        paths.colour_shift = 16;
#endif
    }
    if (fields.entries == 0) {
        return paths;
    }
    if (has_generations) {
        const auto [young, old] = tables_of_generations(memory, fields, heap);
        paths.young_table = young;
        paths.old_table = old;
    } else if (fields.table) {
        paths.young_table = fields.slots.read(memory, heap + fields.table.offset);
    }
    return paths;
}

}  // namespace perf_java::hotspot
