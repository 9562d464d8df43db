#include "heap/dump/stacks.h"

#include <map>

namespace perf_java::heap {
namespace {

struct RootReader {
    std::vector<RootRecord> roots;

    void root(const RootRecord& record) { roots.push_back(record); }
    void instance(const InstanceRecord&) {}
    void array(ArrayRecord&) {}
};

std::vector<RootRecord> read_roots(const Dump& dump) {
    std::vector<RootRecord> roots;
    roots.reserve(dump.census().tally.roots);
    for (const RootReader& reader : dump.visit("Reading roots", RootReader{}, &Piece::has_roots)) {
        roots.insert(roots.end(), reader.roots.begin(), reader.roots.end());
    }
    const auto key = [](const RootRecord& root) {
        return std::tie(root.thread, root.place, root.kind, root.id);
    };
    std::ranges::sort(roots, {}, key);
    roots.erase(std::ranges::unique(roots, {}, key).begin(), roots.end());
    return roots;
}

/// Calls `read(body, size)` for each record with this tag and at least this size.
template <typename Read>
void for_each_stack_record(const Dump& dump, uint8_t tag, uint32_t least_size, Read read) {
    DumpCursor cursor{dump.file()};
    try {
        for (const Piece& piece : dump.census().stack_pieces) {
            for (cursor.seek(piece.offset, piece.end); cursor.offset() < piece.end;) {
                const uint8_t* head = cursor.take(9);
                const uint32_t size = read_u32(head + 5);
                if (head[0] == tag && size >= least_size && size <= largest_trace_record) {
                    read(cursor.take(size), size);
                } else {
                    cursor.skip(size);
                }
            }
        }
    } catch (const EndOfDump&) {
        throw dump.changed();
    }
}

}  // namespace

Stacks read_traces(const Dump& dump) {
    const Census& census = dump.census();
    const uint32_t id_size = dump.id_size();
    Stacks stacks;

    // HotSpot gives each frame of each thread an id of its own.
    std::vector<std::pair<Id, FrameIndex>> by_id;
    by_id.reserve(census.frames);
    std::map<std::tuple<uint32_t, Id, Id, int32_t>, FrameIndex> by_content;
    for_each_stack_record(dump, frame_tag, 4 * id_size + 8, [&](const uint8_t* bytes, uint32_t) {
        const uint32_t class_serial = read_u32(bytes + 4 * id_size);
        const Id method = read_unsigned(bytes + id_size, id_size);
        const Id file = read_unsigned(bytes + 3 * id_size, id_size);
        const auto line = static_cast<int32_t>(read_u32(bytes + 4 * id_size + 4));
        const auto [entry, is_new] =
            by_content.try_emplace({class_serial, method, file, line}, stacks.frames.size());
        if (is_new) {
            const auto name = census.class_names_by_serial.find(class_serial);
            stacks.frames.push_back(
                {name == census.class_names_by_serial.end() ? "" : census.symbol(name->second),
                 census.symbol(method), census.symbol(file), line});
        }
        by_id.emplace_back(read_unsigned(bytes, id_size), entry->second);
    });
    std::ranges::sort(by_id);

    for_each_stack_record(dump, trace_tag, 12, [&](const uint8_t* bytes, uint32_t size) {
        std::vector<FrameIndex>& frames = stacks.traces[read_u32(bytes)];
        frames.resize(std::min(read_u32(bytes + 8), (size - 12) / id_size));
        for (size_t depth = 0; depth < frames.size(); ++depth) {
            const Id id = read_unsigned(bytes + 12 + depth * id_size, id_size);
            const auto found = std::ranges::lower_bound(by_id, std::pair{id, unknown_frame});
            frames[depth] = found != by_id.end() && found->first == id ? found->second : unknown_frame;
        }
    });
    return stacks;
}

Stacks read_stacks(const Dump& dump) {
    Stacks stacks = read_traces(dump);
    stacks.roots = read_roots(dump);
    return stacks;
}

uint64_t memory_for_stacks(const Dump& dump) {
    const Census& census = dump.census();
    return 20 * census.frames + 4 * sizeof(RootRecord) * census.tally.roots + 512 * census.tally.threads;
}

}  // namespace perf_java::heap
