#pragma once

#include "heap/dump/file_header.h"
#include "heap/dump/tally.h"

namespace perf_java::heap {

/// The most threads that read a dump. More only wait for memory, and take it from the JVM next door.
constexpr size_t most_readers = 16;

/// The tags of the records around the heap.
enum OuterTag : uint8_t {
    string_tag = 1,
    load_class_tag = 2,
    frame_tag = 4,
    trace_tag = 5,
    whole_heap_tag = 0x0c,
    last_agent_tag = 0x0e,
    segment_tag = 0x1c,
    heap_end_tag = 0x2c,
};

/// Eight million frames.
constexpr uint32_t largest_trace_record = 1 << 26;

/// What the first reading of a dump learns: all but the objects themselves, the roots and the stacks.
class Census {
public:
    /// Throws for a file that is foreign or damaged. Of one with several heaps, the last counts.
    explicit Census(const DumpFile& file);

    /// A name as the dump has it, or empty.
    std::string_view symbol(Id id) const;

    FileHeader header;
    Tally tally;
    /// The ids of names, by the id of the class and by its serial number.
    ById<Id> class_names;
    ById<Id> class_names_by_serial;
    /// Where the records of frames and traces lie, and how many frames there are.
    std::vector<Piece> stack_pieces;
    uint64_t frames = 0;
    uint32_t heaps = 0;
    bool is_cut = false;

private:
    class Reader;

    struct Symbol {
        uint64_t start : 44 = 0;
        uint64_t size : 20 = 0;
    };

    std::string symbol_bytes_;
    ById<Symbol> symbols_;
};

}  // namespace perf_java::heap
