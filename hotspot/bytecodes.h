#pragma once

#include <cstdint>
#include <optional>
#include <string_view>
#include <vector>

namespace perf_java::hotspot {

/// From `first` to `last`, both included, in bytecodes or in machine code.
struct CodeRange {
    uint32_t first = 0;
    uint32_t last = UINT32_MAX;

    bool contains(uint64_t offset) const { return first <= offset && offset <= last; }
    bool operator==(const CodeRange&) const = default;
};

struct BytecodeCall {
    uint32_t index = 0;
    /// Its entry in the cache of the constant pool.
    uint16_t cache_entry = 0;
    bool operator==(const BytecodeCall&) const = default;
};

struct BytecodeOutline {
    /// Without invokedynamic, which names no method.
    std::vector<BytecodeCall> calls;
    /// Each from a backward branch's target to that branch.
    std::vector<CodeRange> loops;
};

/// For a method's code as it lies in memory, where HotSpot has rewritten it. Nothing unless it all makes
/// sense.
std::optional<BytecodeOutline> outline_of(std::string_view code);

}  // namespace perf_java::hotspot
