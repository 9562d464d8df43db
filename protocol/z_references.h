#pragma once

// Where a reference leads under ZGC, in plain C like protocol/heap_paths.h.
//
// ZGC moves objects and leaves the references to them as they are until the program loads them or the next
// cycle marks them, which may be minutes later. The old place is soon given to new objects. So a reference
// whose colour is stale is looked up in the collector's forwarding tables, as its own load barrier does.

#include "protocol/heap_paths.h"

enum {
    /// A table has a slot for each 2 MiB of addresses.
    z_granule_shift = 21,
    /// A page's entries are half empty, so a longer search is most unlikely.
    z_longest_search = 64,
    /// With generations, one of these stands for the cycles that the reference has been mended after.
    z_remap_bits = 0xf000,
    /// Both are set in a reference from an old object to an old one.
    z_remembered_bits = 0x30,
};

/// With generations the colour lies below the address. On x86-64 that begins right after the remap bit that
/// is set, and elsewhere at bit 16 (ZPointerLoadShiftTable in gc/z/zAddress.hpp).
HEAP_STEP __u64 z_address(const struct ZPaths* paths, __u64 reference) {
    return paths->colour_shift == 13 ? reference >> (13 + (reference >> 13 & 3) + 3 * (reference >> 15 & 1))
                                     : reference >> (paths->colour_shift & 63);
}

/// What tells where the objects of the page at `offset` went, or 0. JDK 11 has a flag in its lowest bit.
HEAP_STEP __u64 z_page_in(const struct HeapReader* heap, __u64 table, __u64 offset) {
    return heap_number(heap, table, 8 * (offset >> z_granule_shift), 8) & ~1ULL;
}

/// The colour tells which generation has collected since. If both have, only one of them has the page, unless
/// both objects are old (ZBarrier::remap_generation). Outside x86-64 the remap bits are inverted.
HEAP_STEP __u64 z_moved_page(const struct HeapReader* heap, __u64 reference, __u64 stale, __u64 offset) {
    const struct ZPaths* paths = &heap->paths->z;
    const __u64 inversion = paths->colour_shift == 13 ? 0 : z_remap_bits;
    const __u64 both = ((reference ^ inversion) | (~stale ^ inversion)) & z_remap_bits;
    if (paths->colour_shift == 0 || both == 0x3000 || both == 0xc000) {
        return z_page_in(heap, paths->young_table, offset);
    }
    const int is_old =
        both == 0x5000 || both == 0xa000 || (reference & z_remembered_bits) == z_remembered_bits;
    const __u64 young = is_old != 0 ? 0 : z_page_in(heap, paths->young_table, offset);
    return young != 0 ? young : z_page_in(heap, paths->old_table, offset);
}

/// Thomas Wang's hash of 32 bits, by which the entries are placed.
HEAP_STEP __u32 z_hash(__u32 key) {
    key = key * 32767 - 1;
    key = (key ^ key >> 12) * 5;
    key = (key ^ key >> 4) * 2057;
    return key ^ key >> 16;
}

/// 0 for null, and if it cannot be known.
///
/// An entry has the object's index in its page from bit 46 on, and its new offset from bit 1 on. JDK 11 has
/// them from bits 42 and 0 on, and all bits set in an empty one (gc/z/zForwardingEntry.hpp).
HEAP_STEP __u64 z_object(const struct HeapReader* heap, __u64 reference) {
    const struct ZPaths* paths = &heap->paths->z;
    const __u64 address = z_address(paths, reference);
    const __u64 stale = address != 0 ? heap_number(heap, paths->stale_colours, 0, 8) : 0;
    if ((reference & stale) == 0) {
        return address;
    }
    const __u64 offset = address & paths->offset_mask;
    const __u64 page = z_moved_page(heap, reference, stale, offset);
    const __u64 length = heap_number(heap, page, paths->length, 8);
    if (length == 0) {
        return paths->young_table != 0 ? address : 0;
    }
    const int is_jdk_11 = paths->index_shift == 0;
    const __u64 entries = is_jdk_11 != 0 ? heap_number(heap, page, paths->entries, 8) : page + paths->entries;
    const __u64 index = (offset - heap_number(heap, page, paths->start, 8)) >>
                        (is_jdk_11 != 0 ? 3 : heap_number(heap, page, paths->index_shift, 8) & 63);
    const __u64 first = z_hash(index);
    for (int step = 0; step < z_longest_search; ++step) {
        const __u64 entry = heap_number(heap, entries, 8 * ((first + step) & (length - 1)), 8);
        if (entry == 0 || entry == ~0ULL) {
            // It has not been moved yet.
            return address;
        }
        if (entry >> (is_jdk_11 != 0 ? 42 : 46) == index) {
            return address - offset + ((is_jdk_11 != 0 ? entry : entry >> 1) & paths->offset_mask);
        }
    }
    return 0;
}
