#pragma once

// What our own samplers note of a thread at one moment. It is plain C, since the BPF program writes it too.

#include <linux/types.h>

#include "protocol/heap_paths.h"

enum {
    /// The most of a stack that is copied, from its newest frame on.
    most_stack_bytes = 1 << 20,
    /// The same for a stack whose end is not known, such as a coroutine's or a signal handler's own.
    most_bytes_of_a_foreign_stack = 64 << 10,
    /// glibc and musl keep a thread's control block just above its stack. One that lies further off than this
    /// belongs to another stack.
    largest_thread_stack = 256 << 20,
    /// glibc's has about 2 KiB, and musl's 200 bytes.
    largest_control_block = 4096,
};

struct SnapshotHead {
    /// On CLOCK_MONOTONIC, in nanoseconds.
    __u64 time;
    /// The nanoseconds or events that it stands for.
    __u64 weight;
    /// The thread has just waited this long. 0 for one that was running.
    __u64 wait_length;
    /// How much code the process has mapped from files, or 0 if that is not known. It changes with its
    /// libraries.
    __u64 library_pages;
    /// The registers in user mode, as in `Registers`. A thread that is exiting has none, and a pc of 0.
    __u64 pc;
    __u64 sp;
    __u64 fp;
    __u64 general[32];
    __s32 pid;
    __s32 tid;
    /// As the kernel has it.
    char name[16];
    /// How many whole chunks of a virtual thread's frozen frames come with it, from the newest on.
    __u32 chunk_count;
    /// The wait was for a processor alone.
    __u32 was_preempted;
    struct ThreadSighting thread;
};
