#pragma once

#include "formats/hprof/writer.h"

namespace perf_java::hprof {

class BinaryRecords;

/// HEAP DUMP. It can be far larger than memory, so it writes itself, from a dump that the JVM has made.
struct HeapDump {
    uint64_t objects = 0;
    uint64_t bytes = 0;
    /// The lines between BEGIN and END.
    std::function<void(const Output& output)> write_lines;
    /// Its classes' names, and its segments.
    std::function<void(BinaryRecords& records, const WriterSettings& settings)> write_records;
};

}  // namespace perf_java::hprof
