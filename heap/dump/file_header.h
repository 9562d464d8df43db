#pragma once

#include <string>
#include <string_view>

#include "heap/dump/dump_file.h"

namespace perf_java::heap {

struct FileHeader {
    uint32_t id_size = 8;
    uint64_t epoch_milliseconds = 0;
};

/// Leaves the cursor at the first record. Throws, saying what the file is instead, unless it is a heap dump.
FileHeader read_file_header(DumpCursor& cursor);

/// Whether a file with these first bytes, unpacked, says that it is HPROF.
inline bool starts_as_hprof(std::string_view head) {
    return head.starts_with("JAVA PROFILE 1.0");
}

}  // namespace perf_java::heap
