#pragma once

// How to get from one of HotSpot's threads to its name and to a virtual thread's frozen frames.
//
// Both may have changed a millisecond later, so they are read as the sample is taken: by the BPF program, by
// the agent's signal handler and, for a blocked thread, from outside. All three use the functions below,
// which are plain C for the first one's sake. They trust nothing that they read, and hotspot/java_heap.cpp
// finds the offsets.
//
//     thread pointer -> JavaThread -> Thread -> name -> bytes
//                                            -> continuation -> chunk -> parent chunk -> ...

#include <linux/types.h>

enum {
    /// Of a name of this size or more, a sample has all but the last two of these bytes.
    most_thread_name_bytes = 512,
    /// A virtual thread has one for each time that it yielded further down than before.
    most_stack_chunks = 64,
    most_chunk_bytes = 1 << 20,
};

/// For protocol/z_references.h.
struct ZPaths {
    /// The address of the mask of the colours whose objects may have moved. 0 under another collector.
    __u64 stale_colours;
    /// Takes the offset in the heap from an address.
    __u64 offset_mask;
    /// Arrays that lead from an offset to its page's forwarding. Without generations there is only the first.
    __u64 young_table;
    __u64 old_table;
    /// In a forwarding. In JDK 11 `index_shift` is 0, and `entries` is a pointer's place.
    __u16 start;
    __u16 index_shift;
    __u16 length;
    __u16 entries;
    /// The least shift that takes the colour off a reference, or 0 without generations.
    __u8 colour_shift;
};

struct HeapPaths {
    struct ZPaths z;
    __u64 narrow_base;
    /// An object is a String if its word at `class_word` has these bits under the mask.
    __u64 string_class;
    __u64 class_mask;
    __u16 class_word;
    /// From a thread's control block, which is its pthread_t, to the JavaThread* among the values of
    /// pthread_setspecific. 0 if it is not known.
    __u16 thread_slot;
    /// The way back: the OSThread* in a JavaThread, and the pthread_t in that.
    __u16 os_thread;
    __u16 control_block;
    /// On arm64, how far the block lies below the thread pointer. The BPF program finds that out.
    __u16 control_block_bytes;
    /// In a JavaThread: its own Thread, and the virtual one that it may be carrying.
    __u16 own_thread;
    __u16 current_thread;
    /// In a Thread. `running_continuation` is 0 before JDK 21.
    __u16 name;
    __u16 id;
    __u16 running_continuation;
    /// In a VirtualThread.
    __u16 own_continuation;
    /// In a String. `coder` is 0 in JDK 8, whose strings are always UTF-16.
    __u16 value;
    __u16 coder;
    /// In an array of bytes.
    __u16 array_length;
    __u16 array_data;
    /// In a Continuation.
    __u16 task;
    __u16 tail;
    /// In a StackChunk. Its frames lie from `sp` to `end`, in words from `stack`. The first releases of JDK
    /// 21 have no field for the end, and there `arguments` is taken off the size.
    __u16 chunk_parent;
    __u16 chunk_sp;
    __u16 chunk_end;
    __u16 chunk_arguments;
    __u16 chunk_stack;
    __u8 reference_bytes;
    __u8 narrow_shift;
    /// Under Shenandoah a reference may lead to an old copy, whose first word has the address of the new one.
    __u8 follows_forwarding;
    /// A JavaThread points to its references, and does not hold them itself.
    __u8 has_handles;
};

/// Which Java thread was running.
struct ThreadSighting {
    /// 0 unless it is a virtual thread.
    __u64 virtual_id;
    __u16 name_bytes;
    /// 0 if the name could not be read, 1 for Latin-1 and 2 for UTF-16.
    __u16 bytes_per_character;
    char name[most_thread_name_bytes];
};

struct HeapReader {
    const struct HeapPaths* paths;
#ifdef __bpf__
    __s32 pid;
#else
    /// Gives 0 if all bytes could be read.
    long (*read)(const void* source, void* to, __u32 size, __u64 from);
    const void* source;
    /// `z_object`, which is too long to stand in a BPF program more than once.
    __u64 (*follow_z_reference)(const struct HeapReader* heap, __u64 reference);
#endif
};

struct ThreadObjects {
    /// The Thread, which is the virtual one if there is one.
    __u64 thread;
    /// The Continuation that is running, or 0.
    __u64 continuation;
    int is_virtual;
};

/// Where a chunk's frames lie, with the saved frame pointer and the return address that precede the newest.
struct ChunkFrames {
    __u64 begin;
    __u64 end;
};

#define HEAP_STEP static inline __attribute__((always_inline))

#ifdef __bpf__
// A BPF program cannot call through a pointer, so it defines these itself.
HEAP_STEP long heap_read(const struct HeapReader* heap, void* to, __u32 size, __u64 from);
HEAP_STEP __u64 heap_follow_z_reference(const struct HeapReader* heap, __u64 reference);
#else
HEAP_STEP long heap_read(const struct HeapReader* heap, void* to, __u32 size, __u64 from) {
    return heap->read(heap->source, to, size, from);
}
HEAP_STEP __u64 heap_follow_z_reference(const struct HeapReader* heap, __u64 reference) {
    return heap->follow_z_reference(heap, reference);
}
#endif

/// 0 if it cannot be read, and for a field of null.
HEAP_STEP __u64 heap_number(const struct HeapReader* heap, __u64 object, __u64 offset, __u32 size) {
    __u64 number = 0;
    return object != 0 && heap_read(heap, &number, size, object + offset) == 0 ? number : 0;
}

/// The object that an uncompressed reference leads to.
/// Under Shenandoah a forwarded object has 3 in its lowest bits
/// (ShenandoahForwarding::get_forwardee_raw_unchecked).
HEAP_STEP __u64 heap_object(const struct HeapReader* heap, __u64 reference) {
    if (heap->paths->z.stale_colours != 0) {
        return heap_follow_z_reference(heap, reference);
    }
    const __u64 mark = heap->paths->follows_forwarding != 0 ? heap_number(heap, reference, 0, 8) : 0;
    return (mark & 3) == 3 && mark != 3 ? mark - 3 : reference;
}

/// The object that a field of `reference_bytes` with this content leads to.
HEAP_STEP __u64 heap_decode(const struct HeapReader* heap, __u64 field) {
    const int is_narrow = heap->paths->reference_bytes == 4 && field != 0;
    return heap_object(
        heap, is_narrow ? heap->paths->narrow_base + (field << (heap->paths->narrow_shift & 63)) : field);
}

HEAP_STEP __u64 heap_field(const struct HeapReader* heap, __u64 object, __u64 offset) {
    return heap_decode(heap, heap->paths->reference_bytes == 4 ? heap_number(heap, object, offset, 4)
                                                               : heap_number(heap, object, offset, 8));
}

/// For a reference that one of HotSpot's own structures holds, by itself or through a handle.
HEAP_STEP __u64 heap_held(const struct HeapReader* heap, __u64 structure, __u64 offset, int is_handle) {
    const __u64 word = heap_number(heap, structure, offset, 8);
    return heap_object(heap, is_handle != 0 ? heap_number(heap, word, 0, 8) : word);
}

/// The same for a JavaThread.
HEAP_STEP __u64 heap_root(const struct HeapReader* heap, __u64 java_thread, __u64 offset) {
    return heap_held(heap, java_thread, offset, heap->paths->has_handles != 0 ? 1 : 0);
}

/// The VirtualThread whose continuation this is, or 0. Its task has two fields, of which one is the thread
/// (VirtualThread.VThreadContinuation.wrap).
HEAP_STEP __u64 virtual_thread_of(const struct HeapReader* heap, __u64 continuation) {
    const struct HeapPaths* paths = heap->paths;
    const __u64 task = heap_field(heap, continuation, paths->task);
    const __u64 first_field =
        (paths->array_length + paths->reference_bytes - 1U) & -(__u32)paths->reference_bytes;
    __u64 thread = heap_field(heap, task, first_field);
    if (heap_field(heap, thread, paths->own_continuation) != continuation) {
        thread = heap_field(heap, task, first_field + paths->reference_bytes);
    }
    return heap_field(heap, thread, paths->own_continuation) == continuation ? thread : 0;
}

/// The JavaThread* that a control block at this address holds, if that thread's pthread_t is the same.
HEAP_STEP __u64 checked_thread_in_block(const struct HeapReader* heap, __u64 block) {
    const __u64 thread = heap_number(heap, block, heap->paths->thread_slot, 8);
    const __u64 os_thread = heap_number(heap, thread, heap->paths->os_thread, 8);
    return heap_number(heap, os_thread, heap->paths->control_block, 8) == block ? thread : 0;
}

HEAP_STEP struct ThreadObjects objects_of_thread(const struct HeapReader* heap, __u64 java_thread) {
    const struct HeapPaths* paths = heap->paths;
    struct ThreadObjects objects = {heap_root(heap, java_thread, paths->own_thread), 0, 0};
    if (paths->running_continuation != 0) {
        objects.continuation = heap_field(heap, objects.thread, paths->running_continuation);
    }
    if (objects.continuation != 0) {
        // A virtual thread passes for its carrier at times, as while it sets a timer.
        __u64 current = heap_root(heap, java_thread, paths->current_thread);
        current = current != objects.thread ? current : virtual_thread_of(heap, objects.continuation);
        objects.is_virtual = current != 0 ? 1 : 0;
        objects.thread = current != 0 ? current : objects.thread;
    }
    return objects;
}

/// Gives the size of a String's characters, with their `address` and `width`. -1 if it is no String.
HEAP_STEP __s64 characters_of(const struct HeapReader* heap, __u64 string, __u64* address, __u16* width) {
    const struct HeapPaths* paths = heap->paths;
    if ((heap_number(heap, string, paths->class_word, 8) & paths->class_mask) != paths->string_class) {
        return -1;
    }
    // 0 is Latin-1 and 1 is UTF-16 (java_lang_String::Coder in classfile/javaClasses.hpp).
    *width = paths->coder == 0 || heap_number(heap, string, paths->coder, 1) != 0 ? 2 : 1;
    const __u64 array = heap_field(heap, string, paths->value);
    *address = array + paths->array_data;
    return array == 0
               ? -1
               : (__s64)heap_number(heap, array, paths->array_length, 4) << (paths->coder == 0 ? 1 : 0);
}

HEAP_STEP void sight_thread(const struct HeapReader* heap, struct ThreadObjects objects,
                            struct ThreadSighting* sighting) {
    sighting->virtual_id =
        objects.is_virtual != 0 ? heap_number(heap, objects.thread, heap->paths->id, 8) : 0;
    __u64 address = 0;
    __u16 width = 0;
    const __u64 size =
        characters_of(heap, heap_field(heap, objects.thread, heap->paths->name), &address, &width);
    const int is_cut = size >= most_thread_name_bytes;
    // The remainder changes nothing, and shows the kernel's verifier the bound.
    const __u32 kept = (is_cut ? most_thread_name_bytes - 2 : size) % most_thread_name_bytes;
    sighting->name_bytes = is_cut ? (__u32)most_thread_name_bytes : kept;
    sighting->bytes_per_character =
        (__s64)size >= 0 && heap_read(heap, sighting->name, kept, address) == 0 ? width : 0;
}

/// `frames` is empty if the chunk is, and has an `end` of 0 if it makes no sense. Gives the chunk with the
/// next older frames, or 0 (stackChunkOopDesc in oops/stackChunkOop.inline.hpp).
HEAP_STEP __u64 frames_of_chunk(const struct HeapReader* heap, __u64 chunk, struct ChunkFrames* frames) {
    const struct HeapPaths* paths = heap->paths;
    const __u64 stack = chunk + paths->chunk_stack;
    const __u64 sp = heap_number(heap, chunk, paths->chunk_sp, 4);
    const __u64 end = heap_number(heap, chunk, paths->chunk_end, 4) -
                      (paths->chunk_arguments != 0 ? heap_number(heap, chunk, paths->chunk_arguments, 4) : 0);
    frames->end = stack + 8 * end;
    frames->begin = sp < end ? stack + 8 * sp - 16 : frames->end;
    if (sp < 2 || frames->end - frames->begin > most_chunk_bytes) {
        frames->begin = frames->end = 0;
        return 0;
    }
    return heap_field(heap, chunk, paths->chunk_parent);
}
