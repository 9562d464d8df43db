#pragma once

#include "heap/dump/file_header.h"
#include "heap/dump/tally.h"

namespace perf_java::heap {

/// The most threads that read a dump. More only wait for memory, and take it from the JVM next door.
constexpr size_t most_readers = 16;

struct FrameRecord {
    Id method = 0;
    Id file = 0;
    uint32_t class_serial = 0;
    /// 0 or less if it is not known; -3 for a native method.
    int32_t line = 0;
};

/// What the first reading of a dump learns: all but the objects themselves.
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
    ById<FrameRecord> frames;
    /// The frames of each stack trace, the innermost first, by its serial number.
    ById<std::vector<Id>> traces;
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
