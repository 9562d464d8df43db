#include "agent/events/native/allocator_hooks.h"

#include <sys/mman.h>
#include <unistd.h>

#include <utility>

#include "agent/events/native/allocation_outlets.h"

namespace perf_java::agent {
namespace {

constexpr AllocatorFunction new_operator(const char* symbol) {
    return {symbol, CallShape::allocate,
            symbol[3] == 'a' ? AllocatorCall::operator_new_array : AllocatorCall::operator_new,
            AllocatorFunction::cxx_operator};
}

constexpr AllocatorFunction delete_operator(const char* symbol) {
    return {symbol, CallShape::release, AllocatorCall::none, AllocatorFunction::cxx_operator};
}

/// reallocarray, strdup and the like are seen where glibc calls these.
constexpr AllocatorFunction function_table[] = {
    {"malloc", CallShape::allocate, AllocatorCall::malloc},
    {"free", CallShape::release},
    {"calloc", CallShape::allocate_array, AllocatorCall::calloc},
    {"realloc", CallShape::resize, AllocatorCall::realloc},
    {"posix_memalign", CallShape::allocate_into, AllocatorCall::posix_memalign},
    {"aligned_alloc", CallShape::allocate_aligned, AllocatorCall::aligned_alloc},
    {"memalign", CallShape::allocate_aligned, AllocatorCall::memalign},
    {"valloc", CallShape::allocate, AllocatorCall::valloc},
    {"pvalloc", CallShape::allocate, AllocatorCall::pvalloc},
    {"mmap", CallShape::map, AllocatorCall::mmap},
    {"mmap64", CallShape::map, AllocatorCall::mmap},
    {"mremap", CallShape::remap, AllocatorCall::mremap},
    {"munmap", CallShape::unmap},
    {"mallocx", CallShape::allocate, AllocatorCall::mallocx, AllocatorFunction::extension},
    {"rallocx", CallShape::resize, AllocatorCall::rallocx, AllocatorFunction::extension},
    {"dallocx", CallShape::release, AllocatorCall::none, AllocatorFunction::extension},
    {"sdallocx", CallShape::release, AllocatorCall::none, AllocatorFunction::extension},
    {"free_sized", CallShape::release, AllocatorCall::none, AllocatorFunction::extension},
    {"free_aligned_sized", CallShape::release, AllocatorCall::none, AllocatorFunction::extension},
    new_operator("_Znwm"),
    new_operator("_Znam"),
    new_operator("_ZnwmRKSt9nothrow_t"),
    new_operator("_ZnamRKSt9nothrow_t"),
    new_operator("_ZnwmSt11align_val_t"),
    new_operator("_ZnamSt11align_val_t"),
    new_operator("_ZnwmSt11align_val_tRKSt9nothrow_t"),
    new_operator("_ZnamSt11align_val_tRKSt9nothrow_t"),
    delete_operator("_ZdlPv"),
    delete_operator("_ZdaPv"),
    delete_operator("_ZdlPvm"),
    delete_operator("_ZdaPvm"),
    delete_operator("_ZdlPvRKSt9nothrow_t"),
    delete_operator("_ZdaPvRKSt9nothrow_t"),
    delete_operator("_ZdlPvSt11align_val_t"),
    delete_operator("_ZdaPvSt11align_val_t"),
    delete_operator("_ZdlPvmSt11align_val_t"),
    delete_operator("_ZdaPvmSt11align_val_t"),
    delete_operator("_ZdlPvSt11align_val_tRKSt9nothrow_t"),
    delete_operator("_ZdaPvSt11align_val_tRKSt9nothrow_t"),
};

alignas(64) constinit std::array<uintptr_t, std::size(function_table)> hook_targets{};

/// Every argument and result of these functions is an integer or a pointer in a register, so a hook passes
/// words on, and more of them than a function takes do no harm. A hook has nothing to clean up during the
/// call, so std::bad_alloc passes through it.
template <size_t row, typename... Words>
uintptr_t call_target(Words... words) {
    return reinterpret_cast<uintptr_t (*)(Words...)>(hook_targets[row])(words...);
}

/// Inlined, so that the call site is the hook's.
template <size_t row>
[[gnu::always_inline]] inline void consider(uintptr_t address, uintptr_t size) {
    if (const uint64_t lot = draw_lot(); may_sample(lot, size) && address != 0) [[unlikely]] {
        offer_allocation({function_table[row].call, hook_targets[row], CallSite::here(), address, size}, lot);
    }
}

template <size_t row>
uintptr_t allocation_hook(uintptr_t first, uintptr_t second, uintptr_t third) {
    constexpr CallShape shape = function_table[row].shape;
    const uintptr_t result = call_target<row>(first, second, third);
    if constexpr (shape == CallShape::allocate_into) {
        consider<row>(static_cast<int>(result) == 0 ? *reinterpret_cast<uintptr_t*>(first) : 0, third);
    } else if constexpr (shape == CallShape::allocate_array) {
        consider<row>(result, first * second);
    } else {
        consider<row>(result, shape == CallShape::allocate_aligned ? second : first);
    }
    return result;
}

template <size_t row>
[[gnu::noinline]] uintptr_t resize_watched_block(uintptr_t block, uintptr_t size, uintptr_t flags) {
    const BlockTickets tickets = find_tickets(block);
    const uintptr_t result = call_target<row>(block, size, flags);
    if (result != 0 || size == 0) {
        note_free(tickets);
    }
    return result;
}

template <size_t row>
uintptr_t resize_hook(uintptr_t block, uintptr_t size, uintptr_t flags) {
    const uintptr_t result = may_be_watched(block) ? resize_watched_block<row>(block, size, flags)
                                                   : call_target<row>(block, size, flags);
    consider<row>(result, size);
    return result;
}

template <size_t row>
uintptr_t release_hook(uintptr_t block, uintptr_t second, uintptr_t third) {
    if (may_be_watched(block)) [[unlikely]] {
        note_free(block);
    }
    return call_target<row>(block, second, third);
}

uintptr_t in_whole_pages(uintptr_t size) {
    const uintptr_t page = getpagesize();
    return (size + page - 1) / page * page;
}

bool has_mapped(uintptr_t result) {
    return reinterpret_cast<void*>(result) != MAP_FAILED;
}

/// A mapping that cannot be accessed only reserves addresses. HotSpot commits a part of one by mapping over
/// it, and gives that back in the same way (os::commit_memory and os::uncommit_memory).
template <size_t row>
uintptr_t map_hook(uintptr_t address, uintptr_t size, uintptr_t protection, uintptr_t flags, uintptr_t file,
                   uintptr_t offset) {
    const Time before = now();
    const uintptr_t result = call_target<row>(address, size, protection, flags, file, offset);
    if (has_mapped(result) && (flags & MAP_FIXED) != 0) {
        note_unmapped(result, in_whole_pages(size), before);
    }
    if (has_mapped(result) && (flags & MAP_ANONYMOUS) != 0 && static_cast<int>(protection) != PROT_NONE) {
        consider<row>(result, in_whole_pages(size));
    }
    return result;
}

/// Whether the mapping has a file is left to the client, which can look it up.
template <size_t row>
uintptr_t remap_hook(uintptr_t address, uintptr_t size, uintptr_t new_size, uintptr_t flags,
                     uintptr_t new_address) {
    const Time before = now();
    const uintptr_t result = call_target<row>(address, size, new_size, flags, new_address);
    if (has_mapped(result)) {
        note_unmapped(address, in_whole_pages(size), before);
        if ((flags & MREMAP_FIXED) != 0) {
            note_unmapped(result, in_whole_pages(new_size), before);
        }
        consider<row>(result, in_whole_pages(new_size));
    }
    return result;
}

template <size_t row>
uintptr_t unmap_hook(uintptr_t address, uintptr_t size) {
    const Time before = now();
    const uintptr_t result = call_target<row>(address, size);
    if (static_cast<int>(result) == 0) {
        note_unmapped(address, in_whole_pages(size), before);
    }
    return result;
}

template <size_t row>
uintptr_t hook_in_row() {
    constexpr CallShape shape = function_table[row].shape;
    if constexpr (shape == CallShape::resize) {
        return reinterpret_cast<uintptr_t>(&resize_hook<row>);
    } else if constexpr (shape == CallShape::release) {
        return reinterpret_cast<uintptr_t>(&release_hook<row>);
    } else if constexpr (shape == CallShape::map) {
        return reinterpret_cast<uintptr_t>(&map_hook<row>);
    } else if constexpr (shape == CallShape::remap) {
        return reinterpret_cast<uintptr_t>(&remap_hook<row>);
    } else if constexpr (shape == CallShape::unmap) {
        return reinterpret_cast<uintptr_t>(&unmap_hook<row>);
    } else {
        return reinterpret_cast<uintptr_t>(&allocation_hook<row>);
    }
}

}  // namespace

std::span<const AllocatorFunction> allocator_functions() {
    return function_table;
}

uintptr_t hook_of(size_t function) {
    return [&]<size_t... rows>(std::index_sequence<rows...>) {
        return std::array{hook_in_row<rows>()...}[function];
    }(std::make_index_sequence<std::size(function_table)>{});
}

uintptr_t& target_of(size_t function) {
    return hook_targets[function];
}

}  // namespace perf_java::agent
