#pragma once

#include <array>
#include <span>
#include <string>

#include "formats/perf_data/header.h"

namespace perf_java {

enum class PerfDataLayout : uint8_t { file, pipe };

/// The file layout: a FileHeader, events, records, and then the places and the bytes of the features.
struct FileSection {
    uint64_t offset;
    uint64_t size;
};

struct FileHeader {
    std::array<char, 8> magic;
    uint64_t size;
    uint64_t attr_size;
    FileSection attrs;
    FileSection data;
    FileSection event_types;
    std::array<uint64_t, feature::count / 64> features;

    bool has(uint64_t feature) const { return (features[feature / 64] >> feature % 64 & 1) != 0; }
};

/// Tells the layout from the first 16 bytes, or from all there are. Throws, naming the cause, for anything
/// that is no perf.data that we can read.
PerfDataLayout perf_data_layout(std::string_view head, const std::string& name);

/// Where a file's records lie.
struct DataSection {
    uint64_t offset = 0;
    uint64_t size = 0;
    /// perf did not get to complete the file, or its end is missing.
    bool is_cut = false;
};

/// Reads all but the records of a regular file in either layout. Throws if its events are missing.
DataSection read_file_sections(int fd, const std::string& name, RecordingHeader& header);

}  // namespace perf_java
