#include "attach/find/jvm_counters.h"

#include <cstdint>
#include <cstring>

namespace perf_java {
namespace {

/// PerfDataPrologue and PerfDataEntry in HotSpot's perfMemory.hpp, in the machine's byte order.
struct CountersHeader {
    char magic[4];
    uint8_t byte_order, major_version, minor_version, accessible;
    uint32_t used, overflow;
    uint64_t modified;
    uint32_t first_entry, entry_count;
};

struct CounterHeader {
    uint32_t size, name_offset, vector_length;
    char type, flags, units, variability;
    uint32_t data_offset;
};

template <typename Plain>
Plain leading(std::string_view bytes) {
    Plain value{};
    if (bytes.size() >= sizeof value) {
        std::memcpy(&value, bytes.data(), sizeof value);
    }
    return value;
}

std::string_view up_to_nul(std::string_view bytes) {
    return bytes.substr(0, bytes.find('\0'));
}

}  // namespace

JvmCounters parse_jvm_counters(std::string_view file) {
    const auto header = leading<CountersHeader>(file);
    if (!file.starts_with("\xca\xfe\xc0\xc0") || header.major_version != 2 ||
        header.first_entry > file.size()) {
        return {};
    }
    JvmCounters counters;
    file.remove_prefix(header.first_entry);
    for (uint32_t i = 0; i < header.entry_count; ++i) {
        const auto entry = leading<CounterHeader>(file);
        if (entry.size < sizeof entry || entry.size > file.size() || entry.name_offset > entry.size ||
            entry.data_offset > entry.size) {
            break;
        }
        const std::string_view bytes = file.substr(0, entry.size);
        const std::string_view data = bytes.substr(entry.data_offset);
        counters.emplace(up_to_nul(bytes.substr(entry.name_offset)),
                         entry.type == 'J' ? std::to_string(leading<int64_t>(data))
                                           : std::string{up_to_nul(data.substr(0, entry.vector_length))});
        file.remove_prefix(entry.size);
    }
    return counters;
}

}  // namespace perf_java
