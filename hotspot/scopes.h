#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

namespace perf_java::hotspot {

/// One method at one bytecode, in a compiled method's tree of inlined calls.
struct Scope {
    static constexpr uint32_t none = UINT32_MAX;

    /// The scope that this one was inlined into. Its index is smaller than this one's.
    uint32_t caller = none;
    /// An index into the compiled method's metadata, from 0.
    uint32_t method = 0;
    /// -1 at the method's entry.
    int32_t bytecode_index = 0;

    bool operator==(const Scope&) const = default;
};

/// The innermost scope of the code that ends at an offset from the start of the code. Each call has one.
struct ScopeRecord {
    uint32_t pc_offset = 0;
    uint32_t scope = 0;
    /// Here the code gives up, and has the interpreter run that bytecode.
    bool is_trap = false;

    bool operator==(const ScopeRecord&) const = default;
};

struct Scopes {
    std::vector<Scope> scopes;
    /// By rising `pc_offset`.
    std::vector<ScopeRecord> records;
    /// The methods that have a scope which lists no local variables, by rising index. A safepoint's lists
    /// them all.
    std::vector<uint32_t> methods_without_locals;

    /// The first record at or after `pc_offset`, or null.
    const ScopeRecord* record_from(uint64_t pc_offset) const;
};

/// Decodes a compiled method's debug data. In `raw_records`, `scope` is an offset into `bytes`, or 0 for
/// none.
///
/// A scope there starts with four numbers: its caller's offset or 0, its method's index from 1, its bytecode
/// index plus 1, and the offset of its locals or 0 (ScopeDesc::decode_body in code/scopeDesc.cpp). Records
/// that are out of order or whose chain makes no sense are left out. Time and memory are linear in the input.
Scopes decode_scopes(std::span<const ScopeRecord> raw_records, std::string_view bytes,
                     bool numbers_skip_zero);

}  // namespace perf_java::hotspot
