#pragma once

#include <cstdint>
#include <span>

#include "protocol/allocations.h"

/// The functions that take the place of malloc and its kin. Each calls the real one and tells the outlets.
///
/// They stay valid for good, since the library is never unloaded: a thread may be inside one when the hooks
/// are taken out, and a program may have kept a pointer to one.
namespace perf_java::agent {

/// What a function does, and with which arguments.
enum class CallShape : uint8_t {
    /// (size, ...)
    allocate,
    /// (alignment, size)
    allocate_aligned,
    /// (count, size)
    allocate_array,
    /// (&block, alignment, size)
    allocate_into,
    /// (block, size, ...)
    resize,
    /// (block, ...)
    release,
    map,
    remap,
    unmap,
};

struct AllocatorFunction {
    enum Origin : uint8_t {
        c_library,
        /// Hooked only if the library that has malloc has it too. libstdc++'s calls malloc, and jemalloc's
        /// does not.
        cxx_operator,
        /// The same, for jemalloc's own interface.
        extension,
    };

    const char* symbol;
    CallShape shape;
    AllocatorCall call = AllocatorCall::none;
    Origin origin = c_library;
};

std::span<const AllocatorFunction> allocator_functions();

/// By the index in `allocator_functions`.
uintptr_t hook_of(size_t function);
/// What that hook calls. Set it once, before the hook is put anywhere.
uintptr_t& target_of(size_t function);

}  // namespace perf_java::agent
