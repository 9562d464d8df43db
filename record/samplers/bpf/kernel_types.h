#pragma once

// The few fields of the kernel's that sampler.bpf.c reads. libbpf finds their offsets in the running kernel's
// BTF, so their order here means nothing.

#include <linux/types.h>

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

struct upid {
    int nr;
};

struct pid {
    unsigned int level;
    struct upid numbers[1];
};

struct inode {
    unsigned long i_ino;
};

struct proc_inode {
    struct pid* pid;
    struct inode vfs_inode;
};

struct file {
    struct inode* f_inode;
};

struct fdtable {
    struct file** fd;
};

struct files_struct {
    struct fdtable* fdt;
};

struct mm_struct {
    unsigned long start_stack;
    unsigned long exec_vm;
};

struct signal_struct {
    struct {
        int counter;
    } live;
};

struct thread_struct {
#if defined(__aarch64__)
    struct {
        unsigned long tp_value;
    } uw;
#else
    unsigned long fsbase;
#endif
};

struct task_struct {
    unsigned int __state;
    unsigned int flags;
    int pid;
    int tgid;
    __u64 start_time;
    struct task_struct* group_leader;
    struct pid* thread_pid;
    struct mm_struct* mm;
    struct files_struct* files;
    struct signal_struct* signal;
    struct thread_struct thread;
};

#pragma clang attribute pop

/// PF_EXITING and PF_IO_WORKER in linux/sched.h. Neither kind of thread has a stack in user mode.
enum { task_is_exiting = 0x4, task_is_io_worker = 0x10 };
