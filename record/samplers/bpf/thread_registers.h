#pragma once

// All that differs between processors in sampler.bpf.c. The kernel's `pt_regs` begins with the registers that
// user space knows as `bpf_user_pt_regs_t`. They are read in parts, since a program has 512 bytes of stack.

#include <linux/bpf.h>
#include <linux/bpf_perf_event.h>
// This needs the types above.
#include <bpf/bpf_helpers.h>

#include "protocol/snapshot.h"
#include "record/samplers/bpf/kernel_types.h"

static __always_inline __u64 saved_register(const void* place) {
    __u64 value = 0;
    bpf_probe_read_kernel(&value, sizeof value, place);
    return value;
}

#if defined(__aarch64__)

/// The kernel notes it when a thread is made, and at each switch.
static __always_inline __u64 thread_pointer_of(const struct task_struct* task) {
    return task->thread.uw.tp_value;
}

static __always_inline __u64 pc_in(const bpf_user_pt_regs_t* saved) {
    return saved_register(&saved->pc);
}

static __always_inline __u64 sp_in(const bpf_user_pt_regs_t* saved) {
    return saved_register(&saved->sp);
}

/// x0 to x30, and sp after them.
static __always_inline void take_general_registers(const bpf_user_pt_regs_t* saved,
                                                   struct SnapshotHead* head) {
    bpf_probe_read_kernel(head->general, sizeof head->general, saved);
    head->fp = head->general[29];
}

#else

static __always_inline __u64 thread_pointer_of(const struct task_struct* task) {
    return task->thread.fsbase;
}

static __always_inline __u64 pc_in(const bpf_user_pt_regs_t* saved) {
    return saved_register(&saved->rip);
}

static __always_inline __u64 sp_in(const bpf_user_pt_regs_t* saved) {
    return saved_register(&saved->rsp);
}

static __always_inline void take_general_registers(const bpf_user_pt_regs_t* saved,
                                                   struct SnapshotHead* head) {
    bpf_user_pt_regs_t from;
    bpf_probe_read_kernel(&from, sizeof from, saved);
    head->fp = from.rbp;
    __u64* next = head->general;
    *next++ = from.rax, *next++ = from.rcx, *next++ = from.rdx, *next++ = from.rbx;
    *next++ = from.rsp, *next++ = from.rbp, *next++ = from.rsi, *next++ = from.rdi;
    *next++ = from.r8, *next++ = from.r9, *next++ = from.r10, *next++ = from.r11;
    *next++ = from.r12, *next++ = from.r13, *next++ = from.r14, *next++ = from.r15;
}

#endif
