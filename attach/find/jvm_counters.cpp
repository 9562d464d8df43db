#include "attach/find/jvm_counters.h"

#include "hotspot/memory.h"
#include "os/bytes.h"

namespace perf_java {
namespace {

/// HotSpot's runtime/perfMemory.hpp has these two, the magic number and PERFDATA_MAJOR_VERSION. Fields are in
/// the machine's byte order. The type 'J' is a 64-bit integer.
struct PerfDataPrologue {
    char magic[4];
    uint8_t byte_order, major_version, minor_version, accessible;
    uint32_t used, overflow;
    uint64_t modified;
    uint32_t first_entry, entry_count;
};

struct PerfDataEntry {
    uint32_t size, name_offset, vector_length;
    char type, flags, units, variability;
    uint32_t data_offset;
};

}  // namespace

JvmCounters parse_jvm_counters(std::string_view file) {
    const auto header = hotspot::load<PerfDataPrologue>(file, 0);
    if (!file.starts_with("\xca\xfe\xc0\xc0") || header.major_version != 2 ||
        header.first_entry > file.size()) {
        return {};
    }
    JvmCounters counters;
    file.remove_prefix(header.first_entry);
    for (uint32_t i = 0; i < header.entry_count; ++i) {
        const auto entry = hotspot::load<PerfDataEntry>(file, 0);
        if (entry.size < sizeof entry || entry.size > file.size() || entry.name_offset > entry.size ||
            entry.data_offset > entry.size) {
            break;
        }
        const std::string_view bytes = file.substr(0, entry.size);
        const std::string_view data = bytes.substr(entry.data_offset);
        const std::string_view text = ByteReader::before_zero(data.substr(0, entry.vector_length));
        counters.emplace(
            ByteReader::before_zero(bytes.substr(entry.name_offset)),
            entry.type == 'J' ? std::to_string(hotspot::load<int64_t>(data, 0)) : std::string{text});
        file.remove_prefix(entry.size);
    }
    return counters;
}

}  // namespace perf_java
