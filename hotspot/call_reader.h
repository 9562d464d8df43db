#pragma once

#include <optional>
#include <unordered_map>
#include <vector>

#include "hotspot/bytecodes.h"
#include "hotspot/java_method.h"

namespace perf_java::hotspot {

/// Reads which methods a method's bytecodes call, and keeps the answers. Methods are given as their Method*,
/// so `forget` must be called when any may have been freed.
class CallReader {
public:
    struct Call {
        uint32_t bytecode_index = 0;
        /// Its class and name alone.
        Method names;
        /// 0 if the target depends on the receiver.
        uint64_t target = 0;
    };

    struct Body {
        /// Those that have run and can be inlined, which rules out native and long methods.
        std::vector<Call> calls;
        std::vector<CodeRange> loops;
    };

    CallReader(const Memory& memory, const Layout& layout) : memory_{memory}, layout_{layout} {}

    /// Null if it cannot be read. It lasts until `forget`.
    const Body* body_of(uint64_t method);
    uint64_t local_count_of(uint64_t method) const;
    void forget() { bodies_.clear(); }

private:
    std::optional<Call> resolve(const Memory& memory, uint64_t pool, const BytecodeCall& call) const;

    const Memory& memory_;
    const Layout& layout_;
    std::unordered_map<uint64_t, std::optional<Body>> bodies_;
};

}  // namespace perf_java::hotspot
