#pragma once

#include <cstdint>

namespace perf_java {

/// An address in a stack, and which of two things it is.
struct CodeAddress {
    enum Kind : uint8_t {
        /// Where a thread was interrupted, by the sample or by a signal.
        pc,
        /// Just after a call. If that call never returns, this is the first byte of the next function.
        return_address,
    };

    uint64_t value = 0;
    Kind kind = pc;

    bool is_pc() const { return kind == pc; }
    /// A byte of the instruction that was running.
    uint64_t for_lookup() const { return is_pc() ? value : value - 1; }
    /// For a table that holds both kinds. No code of a user lies in the upper half.
    uint64_t key() const { return value ^ static_cast<uint64_t>(kind) << 63; }
};

}  // namespace perf_java
