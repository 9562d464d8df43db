#pragma once

// The maps and records through which sampler.bpf.c and its loader talk.

#include "protocol/snapshot.h"

enum {
    most_subscriptions = 1024,
    most_chain_frames = 127,
    stack_page_bytes = 4096,
    /// In nanoseconds. A longer wait is always sampled.
    longest_thinned_wait = 1000 * 1000 * 1000,
};

/// One recording's settings and counts. All the processes under a command share theirs.
struct Subscription {
    /// The wanted time between two samples of a running thread, in nanoseconds.
    __u64 interval;
    /// Shorter waits than this are thinned.
    __u64 wait_interval;
    /// When the waits that were open were last credited, or the recording began.
    __u64 settled_at;
    /// How many pid namespaces lie above the recorder's, whose ids the samples have.
    __u32 pid_level;
    /// Otherwise the kernel follows frame pointers.
    __u8 copies_stacks;
    __u8 follows_children;
    /// Whether the time that a thread waits for a processor counts.
    __u8 is_wall;
    /// Each sample wakes the reader.
    __u8 is_hurried;
};

struct Losses {
    __u64 count;
    /// The weight of the waits among them.
    __u64 waiting;
};

/// By a process's id in the outermost pid namespace.
struct Target {
    /// When its recording began. A process that started later has only taken over its id.
    __u64 since;
    __u64 subscription;
};

/// By a thread's id in the outermost pid namespace. Only for `wall` and `offcpu`.
struct ThreadState {
    /// When it left its processor, or 0 while it runs.
    __u64 off_since;
    /// How near its short waits have come to their next sample, in 2^32ths.
    __u32 credit;
    __s32 pid;
    __s32 tid;
    __u16 subscription;
    __u16 is_preempted;
};

/// A stack comes as pages, and then its sample. Those of other lanes come in between.
struct RecordStart {
    /// A processor has two, since a tick can interrupt the sampling of a wait.
    __u32 lane;
    __u32 is_page;
    /// The sample's, by which stray pages are told from its own.
    __u64 time;
};

struct PageRecord {
    struct RecordStart start;
    __u64 address;
    __u32 size;
    /// From `address` to the end of the copy.
    __u32 bytes_left;
    /// 0 for the stack. A virtual thread's chunks follow it, and count from 1.
    __u32 chunk;
    char bytes[stack_page_bytes];
};

struct ChainsRecord {
    struct RecordStart start;
    struct SnapshotHead head;
    __u32 subscription;
    __u16 kernel_depth;
    __u16 user_depth;
    __u64 kernel[most_chain_frames];
    __u64 user[most_chain_frames];
};

struct Description {
    char text[640];
};
