#include "hotspot/code_heap.h"

#include <algorithm>

namespace perf_java::hotspot {

bool CodeHeap::read_segment_map(const Memory& memory, std::string& map) const {
    map.resize((end - begin) >> log2_segment_size);
    return memory.read(segment_map, map);
}

std::vector<CodeHeap> read_code_heaps(const Memory& memory, const HeapLayout& layout) {
    constexpr uint64_t most_heaps = 8;

    std::vector<uint64_t> addresses;
    if (layout.single_heap) {
        addresses.push_back(layout.single_heap.read(memory));
    } else {
        const uint64_t list = layout.heap_list.read(memory);
        const uint64_t data = layout.list_data.read(memory, list);
        addresses.resize(std::min(layout.list_length.read(memory, list), most_heaps));
        for (size_t i = 0; i < addresses.size(); i++) {
            addresses[i] = memory.word(data + 8 * i);
        }
    }

    std::vector<CodeHeap> heaps;
    std::string object(512, '\0');
    for (const uint64_t address : addresses) {
        const std::string_view bytes{object.data(), memory.read_some(address, object)};
        const auto bound = [&](const Field& space, const Field& field) {
            return load<uint64_t>(bytes, space.offset + field.offset);
        };
        const CodeHeap heap{.begin = bound(layout.memory, layout.space_low),
                            .end = bound(layout.memory, layout.space_high),
                            .log2_segment_size = int(layout.log2_segment_size.from(bytes)),
                            .segment_map = bound(layout.segment_map, layout.space_low)};
        // Leave out a heap that is half built, or garbage. A segment has CodeCacheSegmentSize bytes, such
        // as 64.
        if (heap.begin < heap.end && heap.end - heap.begin <= largest_code_cache &&
            heap.log2_segment_size >= 5 && heap.log2_segment_size <= 12) {
            heaps.push_back(heap);
        }
    }
    std::ranges::sort(heaps, {}, &CodeHeap::begin);
    return heaps;
}

}  // namespace perf_java::hotspot
