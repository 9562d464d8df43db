// Samples the threads of chosen processes, from inside the kernel.
//
// Each program runs for every process of the host, so its first step is to look the process's id up in
// `targets`, and to return if it is not there.
//
// A sample is the thread's registers, its kernel frames, the used part of its stack and what
// protocol/heap_paths.h leads to. The stack goes into the ring a page at a time, since room there can be
// taken only in sizes that the verifier knows.
//
// A wait is sampled at its end. Its length is known by then and its stack is still the same, so a long wait
// is always taken and short ones are thinned by their time, and no stack is copied in vain. `on_switch`
// decides. It runs in the address space of the thread that leaves, so the copy is left to `on_resume`.
// Either may be skipped, as when another program is running, so `on_resume` makes up for a switch that was
// not seen, and a wait that is still missed counts as lost.

#include <linux/bpf.h>
#include <linux/bpf_perf_event.h>
// These need the types above.
#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>

#include "protocol/z_references.h"
#include "record/samplers/bpf/kernel_types.h"
#include "record/samplers/bpf/shared.h"
#include "record/samplers/bpf/thread_registers.h"

// The kernel keeps the helpers that read memory for programs under a licence that goes with its own.
char licence[] SEC("license") = "Dual MIT/GPL";

enum Lane { running_lane, waiting_lane, lanes_of_a_processor };

struct Processor {
    /// The wait that `on_switch` has chosen, for the thread that now gets this processor.
    __u64 due_weight;
    __u64 due_length;
    __u64 due_time;
    __u32 due_thread;
    __u32 due_is_preempted;
    __u32 due_depth;
    __u64 due_chain[most_chain_frames];
};

/// For `on_occurrence`, by subscription and processor.
struct Occurrences {
    __u64 last_occurrence;
    __u64 last_sample;
    __u64 burst;
    __u64 unsampled;
};

#define MAP(name, kind, Key, Value, size) \
    struct {                              \
        __uint(type, kind);               \
        __type(key, Key);                 \
        __type(value, Value);             \
        __uint(max_entries, size);        \
    } name SEC(".maps")

// The loader sets the sizes of `targets`, `threads`, `occurrences` and `ring`.
MAP(targets, BPF_MAP_TYPE_HASH, __u32, struct Target, 1);
MAP(threads, BPF_MAP_TYPE_HASH, __u32, struct ThreadState, 1);
// By the id that the recorder sees.
MAP(heaps, BPF_MAP_TYPE_HASH, __s32, struct HeapPaths, most_subscriptions);
MAP(subscriptions, BPF_MAP_TYPE_ARRAY, __u32, struct Subscription, most_subscriptions);
MAP(losses, BPF_MAP_TYPE_ARRAY, __u32, struct Losses, most_subscriptions);
MAP(processors, BPF_MAP_TYPE_PERCPU_ARRAY, __u32, struct Processor, 1);
MAP(occurrences, BPF_MAP_TYPE_PERCPU_ARRAY, __u32, struct Occurrences, 1);
MAP(description, BPF_MAP_TYPE_ARRAY, __u32, struct Description, 1);

struct {
    __uint(type, BPF_MAP_TYPE_RINGBUF);
    __uint(max_entries, 1);
} ring SEC(".maps");

/// A thread of a target.
struct Subject {
    struct task_struct* task;
    struct Subscription* settings;
    __u64 since;
    __u32 subscription;
};

static __always_inline int is_target(struct task_struct* task, struct Subject* subject) {
    const __u32 process = task->tgid;
    const struct Target* target = bpf_map_lookup_elem(&targets, &process);
    if (!target || task->group_leader->start_time > target->since) {
        return 0;
    }
    const __u32 subscription = target->subscription;
    *subject = (struct Subject){task, bpf_map_lookup_elem(&subscriptions, &subscription), target->since,
                                subscription};
    return subject->settings != 0;
}

static __always_inline struct Processor* this_processor(void) {
    const __u32 only = 0;
    return bpf_map_lookup_elem(&processors, &only);
}

static __always_inline int id_at_level(struct pid* pid, __u32 level) {
    const struct upid* id =
        (void*)pid + bpf_core_field_offset(pid->numbers) + (__u64)level * bpf_core_type_size(struct upid);
    return BPF_CORE_READ(id, nr);
}

/// As the recorder sees them. False for a thread that has given up its id.
static __always_inline int read_ids(const struct Subject* subject, __s32* pid, __s32* tid) {
    struct task_struct* task = subject->task;
    *pid = id_at_level(BPF_CORE_READ(task, group_leader, thread_pid), subject->settings->pid_level);
    *tid = id_at_level(BPF_CORE_READ(task, thread_pid), subject->settings->pid_level);
    return *pid != 0 && *tid != 0;
}

static __always_inline void count_loss(__u32 subscription, __u64 waiting) {
    struct Losses* lost = bpf_map_lookup_elem(&losses, &subscription);
    if (lost) {
        __sync_fetch_and_add(&lost->count, 1);
        __sync_fetch_and_add(&lost->waiting, waiting);
    }
}

/// Sends the bytes from `address` to the end of its page, or to `end`. Gives where to go on, or 0 if the ring
/// is full. A page that is not in memory is left out of a stack, and ends a chunk. The verifier checks a
/// global function only once.
__attribute__((noinline)) __u64 send_page(__u64 address, __u64 end, __u64 time, __u32 lane, __u32 chunk) {
    struct PageRecord* page = bpf_ringbuf_reserve(&ring, sizeof *page, 0);
    if (!page) {
        return 0;
    }
    __u64 last = address | (stack_page_bytes - 1);
    last = last < end ? last : end - 1;
    const __u64 size = ((last - address) & (stack_page_bytes - 1)) + 1;
    page->start = (struct RecordStart){lane, 1, time};
    page->address = address;
    page->size = size;
    page->bytes_left = end - address;
    page->chunk = chunk;
    if (bpf_probe_read_user(page->bytes, size, (void*)address) == 0) {
        bpf_ringbuf_submit(page, BPF_RB_NO_WAKEUP);
    } else {
        bpf_ringbuf_discard(page, BPF_RB_NO_WAKEUP);
        return chunk == 0 ? last + 1 : 0;
    }
    return last + 1;
}

/// False if the ring is full.
__attribute__((noinline)) int send_stack(__u64 address, __u64 end, __u64 time, __u32 lane, __u32 chunk) {
    for (int pages = 0; pages <= most_stack_bytes / stack_page_bytes && address - 1 < end - 1; pages++) {
        address = send_page(address, end, time, lane, chunk);
    }
    return address != 0;
}

static __always_inline struct HeapReader heap_of(__s32 pid) {
    return (struct HeapReader){bpf_map_lookup_elem(&heaps, &pid), pid};
}

HEAP_STEP long heap_read(const struct HeapReader* heap, void* to, __u32 size, __u64 from) {
    (void)heap;
    return bpf_probe_read_user(to, size, (void*)from);
}

__attribute__((noinline)) __u64 find_z_object(__s32 pid, __u64 reference) {
    const struct HeapReader heap = heap_of(pid);
    return heap.paths ? z_object(&heap, reference) : 0;
}

HEAP_STEP __u64 heap_follow_z_reference(const struct HeapReader* heap, __u64 reference) {
    return find_z_object(heap->pid, reference);
}

/// What is left to do of a virtual thread's chunks.
struct ChunkWalk {
    __u64 next;
    __u32 count;
    __u32 bytes;
};

__attribute__((noinline)) int send_chunk(__s32 pid, struct ChunkWalk* walk, __u64 time, __u32 lane) {
    const struct HeapReader heap = heap_of(pid);
    if (!heap.paths || !walk || walk->next == 0 || walk->bytes >= most_chunk_bytes) {
        return 0;
    }
    struct ChunkFrames frames;
    walk->next = frames_of_chunk(&heap, walk->next, &frames);
    if (frames.begin == frames.end) {
        return 1;
    }
    if (!send_stack(frames.begin, frames.end, time, lane, walk->count + 1)) {
        return 0;
    }
    walk->count++;
    walk->bytes += frames.end - frames.begin;
    return 1;
}

#if defined(__aarch64__)
__attribute__((noinline)) __u64 thread_in_block(__s32 pid, __u64 block) {
    const struct HeapReader heap = heap_of(pid);
    return heap.paths ? checked_thread_in_block(&heap, block) : 0;
}

/// The control block ends at the thread pointer, and its size differs with the C library. The first of the
/// JVM's threads that is sampled shows it.
__attribute__((noinline)) __u64 java_thread_at(__s32 pid, __u64 thread_pointer) {
    struct HeapPaths* paths = bpf_map_lookup_elem(&heaps, &pid);
    if (!paths) {
        return 0;
    }
    if (paths->control_block_bytes != 0) {
        return thread_in_block(pid, thread_pointer - paths->control_block_bytes);
    }
    for (__u32 bytes = 8; bytes <= largest_control_block; bytes += 8) {
        const __u64 thread = thread_in_block(pid, thread_pointer - bytes);
        if (thread != 0) {
            paths->control_block_bytes = bytes;
            return thread;
        }
    }
    return 0;
}
#else
/// The control block begins at the thread pointer.
static __always_inline __u64 java_thread_at(__s32 pid, __u64 thread_pointer) {
    const struct HeapReader heap = heap_of(pid);
    return heap.paths ? heap_number(&heap, thread_pointer, heap.paths->thread_slot, 8) : 0;
}
#endif

/// Gives the Continuation's newest chunk, or 0. A process that is no JVM has no paths.
__attribute__((noinline)) __u64 find_objects(__s32 pid, __u64 java_thread, struct ThreadObjects* objects) {
    const struct HeapReader heap = heap_of(pid);
    if (!heap.paths || !objects) {
        return 0;
    }
    *objects = objects_of_thread(&heap, java_thread);
    return heap_field(&heap, objects->continuation, heap.paths->tail);
}

/// Gives how many it has sent.
__attribute__((noinline)) int send_chunks(__s32 pid, __u64 newest, __u64 time, __u32 lane) {
    struct ChunkWalk walk = {.next = newest};
    for (int count = 0; count < most_stack_chunks && send_chunk(pid, &walk, time, lane); count++) {
    }
    return (int)walk.count;
}

__attribute__((noinline)) int sight(__s32 pid, const struct ThreadObjects* objects,
                                    struct ThreadSighting* sighting) {
    const struct HeapReader heap = heap_of(pid);
    if (!objects || !sighting) {
        return 0;
    }
    sighting->virtual_id = 0;
    sighting->name_bytes = sighting->bytes_per_character = 0;
    if (heap.paths) {
        sight_thread(&heap, *objects, sighting);
    }
    return 0;
}

static __always_inline __u64 end_of_copy(struct task_struct* task, __u64 sp) {
    const __u64 top = task->pid == task->tgid ? task->mm->start_stack : thread_pointer_of(task);
    const __u64 used = top - sp < largest_thread_stack ? top - sp : most_bytes_of_a_foreign_stack;
    return sp + (used < most_stack_bytes ? used : most_stack_bytes);
}

static __always_inline __u16 depth_of(long bytes) {
    return bytes > 0 ? (__u64)bytes / 8 : 0;
}

/// Samples the current thread. `wait` is null if it is running.
static __always_inline void send_sample(void* context, const struct Subject* subject, __u64 weight,
                                        const struct Processor* wait) {
    __s32 pid = 0;
    __s32 tid = 0;
    if (!read_ids(subject, &pid, &tid)) {
        return;
    }
    struct task_struct* task = subject->task;
    const __u64 time = wait ? wait->due_time : bpf_ktime_get_ns();
    const __u32 lane =
        bpf_get_smp_processor_id() * lanes_of_a_processor + (wait ? waiting_lane : running_lane);
    const bpf_user_pt_regs_t* saved =
        task->flags & (task_is_exiting | task_is_io_worker) ? 0 : (void*)bpf_task_pt_regs(task);
    const __u64 pc = saved ? pc_in(saved) : 0;
    const __u64 sp = saved ? sp_in(saved) : 0;
    const int copies_stack = subject->settings->copies_stacks && pc != 0;
    const int has_room = !copies_stack || send_stack(sp, end_of_copy(task, sp), time, lane, 0);
    struct ThreadObjects objects = {};
    const __u64 chunk =
        pc != 0 ? find_objects(pid, java_thread_at(pid, thread_pointer_of(task)), &objects) : 0;
    const __u32 chunk_count = chunk != 0 && copies_stack ? send_chunks(pid, chunk, time, lane) : 0;
    struct ChainsRecord* sample = has_room ? bpf_ringbuf_reserve(&ring, sizeof *sample, 0) : 0;
    if (!sample) {
        // A long wait has been credited up to the last profile.
        const __u64 owed = time - subject->settings->settled_at;
        count_loss(subject->subscription, !wait                                            ? 0
                                          : weight > longest_thinned_wait && weight > owed ? owed
                                                                                           : weight);
        return;
    }
    sample->start = (struct RecordStart){lane, 0, time};
    sample->subscription = subject->subscription;
    sample->head.time = time;
    sample->head.weight = weight;
    sample->head.wait_length = wait ? wait->due_length : 0;
    sample->head.was_preempted = wait ? wait->due_is_preempted : 0;
    sample->head.library_pages = task->mm->exec_vm;
    sample->head.pid = pid;
    sample->head.tid = tid;
    sample->head.chunk_count = chunk_count;
    sight(pid, &objects, &sample->head.thread);
    sample->head.pc = pc;
    sample->head.sp = sp;
    if (pc != 0) {
        take_general_registers(saved, &sample->head);
    }
    bpf_get_current_comm(sample->head.name, sizeof sample->head.name);
    if (wait) {
        sample->kernel_depth = wait->due_depth;
        bpf_probe_read_kernel(sample->kernel, sizeof sample->kernel, wait->due_chain);
    } else {
        sample->kernel_depth = depth_of(bpf_get_stack(context, sample->kernel, sizeof sample->kernel, 0));
    }
    sample->user_depth = 0;
    if (!copies_stack && pc != 0) {
        sample->user_depth =
            depth_of(bpf_get_stack(context, sample->user, sizeof sample->user, BPF_F_USER_STACK));
    }
    const int is_filling =
        bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) > bpf_ringbuf_query(&ring, BPF_RB_RING_SIZE) / 8;
    bpf_ringbuf_submit(sample,
                       is_filling || subject->settings->is_hurried ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP);
}

/// Makes the state if the thread has none. Null if there is no room.
static __always_inline struct ThreadState* state_of(const struct Subject* subject) {
    const __u32 thread = subject->task->pid;
    struct ThreadState* state = bpf_map_lookup_elem(&threads, &thread);
    if (state) {
        return state;
    }
    // A random start gives the first short waits their fair chance.
    struct ThreadState fresh = {.credit = bpf_get_prandom_u32(), .subscription = subject->subscription};
    read_ids(subject, &fresh.pid, &fresh.tid);
    if (bpf_map_update_elem(&threads, &thread, &fresh, BPF_ANY) != 0) {
        count_loss(subject->subscription, 0);
    }
    return bpf_map_lookup_elem(&threads, &thread);
}

/// For a clock, and for a counter of the processor's.
SEC("perf_event")
int on_overflow(struct bpf_perf_event_data* context) {
    struct Subject subject;
    if (is_target(bpf_get_current_task_btf(), &subject)) {
        // A thread with no state passes for one that has been blocked since before the recording.
        if (subject.settings->is_wall && !(subject.task->flags & task_is_exiting)) {
            state_of(&subject);
        }
        send_sample(context, &subject, context->sample_period, 0);
    }
    return 0;
}

/// For what the kernel counts, such as page faults. It runs for each one, and a sample weighs all those since
/// the last, so the sum is exact. What a burst leaves over goes to the next sample, and is kept to an eighth.
SEC("perf_event")
int on_occurrence(struct bpf_perf_event_data* context) {
    struct Subject subject;
    struct Occurrences* seen = is_target(bpf_get_current_task_btf(), &subject)
                                   ? bpf_map_lookup_elem(&occurrences, &subject.subscription)
                                   : 0;
    if (!seen) {
        return 0;
    }
    const __u64 now = bpf_ktime_get_ns();
    const __u64 interval = subject.settings->interval;
    seen->burst = now - seen->last_occurrence > interval ? 1 : seen->burst + 1;
    seen->last_occurrence = now;
    if (++seen->unsampled > seen->burst / 8 || now - seen->last_sample >= interval) {
        send_sample(context, &subject, seen->unsampled, 0);
        seen->unsampled = 0;
        seen->last_sample = now;
    }
    return 0;
}

static __always_inline void begin_wait(const struct Subject* subject, int is_preempted) {
    // The stack of its last wait is gone if `on_resume` has not taken it by now.
    struct Processor* processor = this_processor();
    if (processor && processor->due_weight != 0) {
        count_loss(subject->subscription, processor->due_weight);
        processor->due_weight = 0;
    }
    if (subject->task->flags & task_is_exiting) {
        const __u32 thread = subject->task->pid;
        bpf_map_delete_elem(&threads, &thread);
        return;
    }
    struct ThreadState* state = state_of(subject);
    if (state) {
        if (state->off_since != 0) {
            count_loss(subject->subscription, 0);
        }
        state->is_preempted = is_preempted;
        state->off_since = bpf_ktime_get_ns();
    }
}

/// The recorder takes a while to notice a flood, so a ring that fills thins the waits by itself.
static __always_inline __u64 thinning_interval(const struct Subscription* settings) {
    const __u64 used =
        bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA) * 16 / bpf_ringbuf_query(&ring, BPF_RB_RING_SIZE);
    const __u64 interval = settings->wait_interval << (used > 2 ? 2 * (used - 2) : 0);
    return interval < longest_thinned_wait ? interval : longest_thinned_wait;
}

/// True if the wait is now due.
static __always_inline int end_wait(const struct Subject* subject, struct Processor* processor) {
    const __u32 thread = subject->task->pid;
    const int is_old = !bpf_map_lookup_elem(&threads, &thread) && subject->task->start_time < subject->since;
    struct ThreadState* state = subject->task->flags & task_is_exiting ? 0 : state_of(subject);
    if (!state) {
        return 0;
    }
    const __u64 since = is_old ? subject->since : state->off_since;
    state->off_since = 0;
    const __u64 now = bpf_ktime_get_ns();
    if (since == 0 || since >= now || (state->is_preempted && !subject->settings->is_wall)) {
        return 0;
    }
    const __u64 length = now - since;
    const __u64 interval = thinning_interval(subject->settings);
    if (length < interval) {
        const __u64 credit = state->credit + (length << 32) / interval;
        state->credit = credit;
        if (credit >> 32 == 0) {
            return 0;
        }
    }
    processor->due_weight = length < interval ? interval : length;
    processor->due_length = length;
    processor->due_is_preempted = state->is_preempted;
    processor->due_time = now;
    processor->due_thread = thread;
    processor->due_depth = 0;
    return 1;
}

/// The arguments are those of the tracepoint: whether the switch is forced, and the two threads.
SEC("tp_btf/sched_switch")
int on_switch(const __u64* arguments) {
    struct task_struct* leaving = (void*)arguments[1];
    struct Subject subject;
    if (is_target(leaving, &subject)) {
        begin_wait(&subject, (__u8)arguments[0] != 0 || leaving->__state == 0);
    }
    struct Processor* processor = is_target((void*)arguments[2], &subject) ? this_processor() : 0;
    if (processor && end_wait(&subject, processor)) {
        processor->due_depth =
            depth_of(bpf_get_task_stack(subject.task, processor->due_chain, sizeof processor->due_chain, 0));
    }
    return 0;
}

static __always_inline int on_resume(void* context) {
    struct Subject subject;
    struct Processor* processor = is_target(bpf_get_current_task_btf(), &subject) ? this_processor() : 0;
    if (!processor) {
        return 0;
    }
    // This finds no wait if `on_switch` has ended it.
    end_wait(&subject, processor);
    if (processor->due_weight != 0 && processor->due_thread == (__u32)subject.task->pid) {
        send_sample(context, &subject, processor->due_weight, processor);
    }
    processor->due_weight = 0;
    return 0;
}

/// Linux 6.16 has a tracepoint for this moment. Older kernels take a kprobe on finish_task_switch.
SEC("raw_tp/sched_exit_tp")
int on_resume_traced(__u64* arguments) {
    const int has_switched = (__u8)arguments[0] != 0;
    return has_switched ? on_resume(arguments) : 0;
}

SEC("kprobe")
int on_resume_probed(void* context) {
    return on_resume(context);
}

SEC("tp_btf/sched_process_fork")
int on_fork(const __u64* arguments) {
    struct Subject parent;
    if (is_target((void*)arguments[0], &parent) && parent.settings->follows_children) {
        const struct task_struct* child = (void*)arguments[1];
        const __u32 process = child->tgid;
        const struct Target target = {child->start_time, parent.subscription};
        if (child->pid == child->tgid && bpf_map_update_elem(&targets, &process, &target, BPF_ANY) != 0) {
            count_loss(parent.subscription, 0);
        }
    }
    return 0;
}

SEC("tp_btf/sched_process_exit")
int on_exit(const __u64* arguments) {
    struct Subject subject;
    if (!is_target((void*)arguments[0], &subject)) {
        return 0;
    }
    // Its last switch may come when its process is no target any more.
    const __u32 thread = subject.task->pid;
    bpf_map_delete_elem(&threads, &thread);
    if (subject.task->signal->live.counter == 0) {
        const __u32 process = subject.task->tgid;
        bpf_map_delete_elem(&targets, &process);
    }
    return 0;
}

/// The loader runs this itself, with a descriptor of /proc/PID. It gives the process's id in the outermost
/// pid namespace, which nothing else tells a caller inside another. Without a descriptor it gives the
/// caller's `pid_level`.
SEC("raw_tp")
int identify(const __s64* arguments) {
    struct task_struct* caller = (void*)bpf_get_current_task();
    if (arguments[0] < 0) {
        return BPF_CORE_READ(caller, thread_pid, level);
    }
    struct file* folder = 0;
    struct file** slot = BPF_CORE_READ(caller, files, fdt, fd) + arguments[0];
    bpf_probe_read_kernel((void*)&folder, sizeof(void*), (void*)slot);
    struct proc_inode* entry =
        (void*)BPF_CORE_READ(folder, f_inode) - bpf_core_field_offset(struct proc_inode, vfs_inode);
    return id_at_level(BPF_CORE_READ(entry, pid), 0);
}

/// The loader runs this too. It leaves the name of the kernel's function at an address in `description`.
SEC("raw_tp")
int describe(const __u64* arguments) {
    const __u32 only = 0;
    struct Description* result = bpf_map_lookup_elem(&description, &only);
    __u64 address = arguments[0];
    static const char format[] = "%pS";
    return result ? bpf_snprintf(result->text, sizeof result->text, format, &address, sizeof address) : 0;
}
