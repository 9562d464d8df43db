#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "hotspot/java_method.h"
#include "hotspot/scopes.h"

namespace perf_java::hotspot {

enum class BlobKind : uint8_t {
    /// A compiled Java method.
    method,
    /// The wrapper through which compiled code calls a native method. It has no scopes.
    native_method,
    interpreter,
    /// Virtual call stubs and inline caches, which jump on and never touch the stack.
    dispatch,
    /// Moves arguments between the interpreter's convention and that of compiled code.
    adapter,
    /// Intrinsics and the calls into Java, many to a blob.
    stub_group,
    /// A compiler's scratch space, which never runs.
    buffer,
    /// Any other stub.
    stub,
};

constexpr bool is_java_code(BlobKind kind) {
    return kind == BlobKind::method || kind == BlobKind::native_method;
}

/// The blobs of this name gain stubs as the program runs.
constexpr std::string_view dispatch_chunk_name = "vtable chunks";

/// One stub of a group, or one of the interpreter's codelets.
struct BlobPart {
    uint64_t begin = 0;
    uint64_t end = 0;
    std::string name;
};

struct ScopeMethod {
    /// Its Method*.
    uint64_t address = 0;
    /// Null if it was not read with the blob.
    JavaMethodRef method;
};

/// A copy of one entry of the code cache.
struct CodeBlob {
    BlobKind kind = BlobKind::stub;
    /// Empty for a Java method.
    std::string name;
    uint64_t code_begin = 0;
    std::string code;
    /// The size of its frame, with the return address. 0 if it has no frame, or none of a fixed size.
    uint32_t frame_bytes = 0;
    /// The offset in `code` of the end of the prologue, or 0.
    uint32_t frame_complete = 0;
    /// Sorted by address.
    std::vector<BlobPart> parts;

    /// Null if it could not be read.
    JavaMethodRef method;
    uint64_t method_address = 0;
    Scopes scopes;
    /// Indexed by `Scope::method`.
    std::vector<ScopeMethod> scope_methods;
    /// A deoptimised frame returns to one of these, and has its real pc at `original_pc_offset` from its sp.
    uint64_t deopt_handler = 0;
    uint64_t method_handle_deopt_handler = 0;
    uint32_t original_pc_offset = 0;
    /// It was compiled for a call that was running already, by on-stack replacement.
    bool is_entered_in_loop = false;

    bool is_java() const { return is_java_code(kind); }
    bool contains(uint64_t address) const { return address - code_begin < code.size(); }
    const BlobPart* part_at(uint64_t address) const;
};

}  // namespace perf_java::hotspot
