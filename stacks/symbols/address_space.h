#pragma once

#include <cstdint>
#include <map>

namespace perf_java {

struct Module;

struct MappedRange {
    uint64_t start = 0;
    uint64_t end = 0;
    uint64_t file_offset = 0;
    /// Null for memory that holds no code.
    Module* module = nullptr;

    uint64_t offset_of(uint64_t address) const { return address - start + file_offset; }
};

/// The executable mappings of one process at one moment.
class AddressSpace {
public:
    /// Replaces what lay in the range. True if that changes the meaning of an address that had one.
    bool map(const MappedRange& range);
    const MappedRange* find(uint64_t address) const;

private:
    std::map<uint64_t, MappedRange> by_end_;
};

}  // namespace perf_java
