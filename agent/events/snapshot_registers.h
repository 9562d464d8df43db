#pragma once

#include <ucontext.h>

#include <algorithm>
#include <cstdint>

#include "protocol/snapshot.h"

/// All that differs between processors in the taking of a snapshot.
namespace perf_java::agent {

inline void take_registers(const mcontext_t& context, SnapshotHead& head) {
#if defined(__x86_64__)
    constexpr int machine_order[] = {REG_RAX, REG_RCX, REG_RDX, REG_RBX, REG_RSP, REG_RBP, REG_RSI, REG_RDI,
                                     REG_R8,  REG_R9,  REG_R10, REG_R11, REG_R12, REG_R13, REG_R14, REG_R15};
    std::ranges::transform(machine_order, head.general, [&](int index) { return context.gregs[index]; });
    head.pc = context.gregs[REG_RIP];
    head.sp = context.gregs[REG_RSP];
    head.fp = context.gregs[REG_RBP];
#else
    std::ranges::copy(context.regs, head.general);
    head.pc = context.pc;
    head.sp = head.general[31] = context.sp;
    head.fp = context.regs[29];
#endif
}

inline uint64_t stack_pointer_of(const mcontext_t& context) {
#if defined(__x86_64__)
    return context.gregs[REG_RSP];
#else
    return context.sp;
#endif
}

/// What a function knows of the call that has entered it.
struct CallSite {
    uint64_t return_address;
    /// The caller's, before the call.
    uint64_t sp;
    uint64_t fp;

    /// Of the function into which this is inlined. On both processors a frame pointer points at the caller's.
    [[gnu::always_inline]] static CallSite here() {
        return {reinterpret_cast<uint64_t>(__builtin_return_address(0)),
                reinterpret_cast<uint64_t>(__builtin_dwarf_cfa()),
                *static_cast<const uint64_t*>(__builtin_frame_address(0))};
    }
};

/// The stack pointer at the first instruction of the function that is called.
inline uint64_t stack_pointer_of(const CallSite& site) {
#if defined(__x86_64__)
    return site.sp - 8;
#else
    return site.sp;
#endif
}

/// The registers that a walk needs, as they would be had the call gone straight to `function`.
inline void take_registers(const CallSite& site, uint64_t function, SnapshotHead& head) {
    head.pc = function;
    head.sp = stack_pointer_of(site);
    head.fp = site.fp;
    std::ranges::fill(head.general, 0);
#if defined(__x86_64__)
    head.general[4] = head.sp;
    head.general[5] = head.fp;
#else
    head.general[29] = head.fp;
    head.general[30] = site.return_address;
    head.general[31] = head.sp;
#endif
}

}  // namespace perf_java::agent
