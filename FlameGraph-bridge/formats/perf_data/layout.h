#pragma once

#include <linux/perf_event.h>

#include <array>
#include <cstdint>
#include <string_view>

#include "os/bytes.h"

/// What perf.data adds to linux/perf_event.h. See perf.data-file-format.txt in the kernel's tools/perf.
namespace perf_java {

constexpr std::string_view perf_data_magic = "PERFILE2";
constexpr std::string_view swapped_perf_data_magic = "2ELIFREP";
constexpr std::string_view old_perf_data_magic = "PERFFILE";
/// The magic and the header's size are all the header of the pipe layout.
constexpr uint64_t pipe_header_size = 16;

/// The types of the records that perf itself writes.
namespace tool_record {
constexpr uint32_t first = 64;
constexpr uint32_t attr = 64;
constexpr uint32_t tracing_data = 66;
constexpr uint32_t build_id = 67;
constexpr uint32_t finished_round = 68;
constexpr uint32_t auxtrace = 71;
constexpr uint32_t event_update = 78;
constexpr uint32_t feature = 80;
constexpr uint32_t compressed = 81;
constexpr uint32_t compressed_aligned = 83;
/// Far above any type in use.
constexpr uint32_t last = 255;
}  // namespace tool_record

namespace feature {
constexpr uint64_t tracing_data = 1;
constexpr uint64_t build_id = 2;
constexpr uint64_t host = 3;
constexpr uint64_t os_release = 4;
constexpr uint64_t arch = 6;
constexpr uint64_t command = 11;
constexpr uint64_t event_descriptions = 12;
constexpr uint64_t folder_format = 24;
constexpr uint64_t clock_data = 29;
constexpr uint64_t count = 256;
}  // namespace feature

constexpr uint64_t event_update_name = 2;
/// In a build id record's `misc`: the byte after the id's 20 has its length.
constexpr uint16_t build_id_has_size = 1 << 15;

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

/// Where a file's records lie.
struct DataSection {
    uint64_t offset = 0;
    uint64_t size = 0;
    /// perf did not get to complete the file, or its end is missing.
    bool is_cut = false;
};

/// One whole record. It points into a buffer that lasts as long as the call that hands it over.
struct PerfRecord {
    uint32_t type = 0;
    uint16_t misc = 0;
    /// What follows the 8 bytes of the header.
    std::string_view body;
};

}  // namespace perf_java
