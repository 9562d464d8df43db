#include "agent/events/snapshot_writer.h"

#include <fcntl.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>

#include "protocol/z_references.h"

namespace perf_java::agent {

namespace {

/// The C library's pread would be a point at which the thread can be cancelled.
long read_own(const SnapshotWriter& writer, void* to, uint64_t size, uint64_t from) {
    return syscall(SYS_pread64, writer.memory, to, size, from);
}

/// Copies the chunks that fit into `room` to `to`, and counts them. Without `to` it only measures. Gives the
/// bytes used.
uint64_t copy_chunks(const HeapReader& heap, uint64_t chunk, char* to, uint64_t room, __u32& count) {
    uint64_t used = 0;
    for (int visited = 0; chunk != 0 && visited < most_stack_chunks; ++visited) {
        ChunkFrames frames{};
        chunk = frames_of_chunk(&heap, chunk, &frames);
        const uint64_t size = frames.end - frames.begin;
        if (size == 0) {
            continue;
        }
        if (8 + size > room - used ||
            (to != nullptr && heap.read(heap.source, to + used + 8, size, frames.begin) != 0)) {
            break;
        }
        if (to != nullptr) {
            std::memcpy(to + used, &size, 8);
            ++count;
        }
        used += 8 + size;
    }
    return used;
}

}  // namespace

Outcome SnapshotWriter::open(const Descriptor& file, size_t bytes_after_ring) {
    Descriptor own_memory = open_own_memory();
    if (!own_memory) {
        return Failure{AgentStatus::refused,
                       std::string{"The JVM cannot read its own stacks: "} + std::strerror(errno),
                       "It must be dumpable, and have /proc mounted. Or record it as root."};
    }
    // A file that could shrink would crash the threads that write to it.
    const int seals = fcntl(file.get(), F_GET_SEALS);
    const off_t size = seals >= 0 && (seals & F_SEAL_SHRINK) != 0 ? lseek(file.get(), 0, SEEK_END) : 0;
    void* start = std::cmp_greater(size, SnapshotRing::overhead + bytes_after_ring) && size % 4096 == 0
                      ? mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file.get(), 0)
                      : MAP_FAILED;
    if (start == MAP_FAILED) {
        return Failure{AgentStatus::refused, "The JVM cannot map the buffer for its samples",
                       "Raise its limits on address space and on open files."};
    }
    *this = {.ring = static_cast<SnapshotRing*>(start),
             .capacity = size - SnapshotRing::overhead - bytes_after_ring,
             .mapped_bytes = static_cast<size_t>(size),
             .memory = own_memory.release(),
             .process = getpid(),
             .top_of_first_stack = getauxval(AT_RANDOM)};
    return std::nullopt;
}

void SnapshotWriter::close() {
    if (ring != nullptr) {
        munmap(ring, mapped_bytes);
        ::close(memory);
        *this = {};
    }
}

DraftEntry SnapshotWriter::reserve(uint64_t bytes_after_entry, size_t spare_bytes) const {
    const uint64_t size = sizeof(SnapshotRing::Entry) + bytes_after_entry;
    uint64_t position = ring->reserved.load();
    do {
        if (position + size + spare_bytes > ring->consumed.load() + capacity) {
            return {};
        }
    } while (!ring->reserved.compare_exchange_weak(position, position + size));

    SnapshotRing::Entry& entry = ring->at(position, capacity);
    entry.size = size;
    entry.stack_bytes = 0;
    entry.allocation = {};
    entry.head.time = now().count();
    entry.head.pc = entry.head.chunk_count = 0;
    entry.head.tid = current_tid();
    entry.head.thread.virtual_id = entry.head.thread.bytes_per_character = 0;
    prctl(PR_GET_NAME, entry.head.name);
    return {&entry, position};
}

/// With musl on arm64 the slot is not the same in all threads.
static uint64_t own_java_thread(const HeapReader& heap) {
#if defined(__aarch64__)
    return checked_thread_in_block(&heap, uint64_t(pthread_self()));
#else
    return heap_number(&heap, uint64_t(pthread_self()), heap.paths->thread_slot, 8);
#endif
}

DraftEntry SnapshotWriter::copy_thread(uint64_t sp, size_t spare_bytes) const {
    const uint64_t used = (current_tid() == process ? top_of_first_stack : uint64_t(pthread_self())) - sp;
    const uint64_t stack_bytes = std::min<uint64_t>(
        used < largest_thread_stack ? used : uint64_t{most_bytes_of_a_foreign_stack}, most_stack_bytes);
    const HeapReader heap{
        &ring->paths,
        [](const void* source, void* to, __u32 size, __u64 from) -> long {
            return read_own(*static_cast<const SnapshotWriter*>(source), to, size, from) == size ? 0 : -1;
        },
        this, z_object};
    const ThreadObjects objects =
        ring->has_paths ? objects_of_thread(&heap, own_java_thread(heap)) : ThreadObjects{};
    const uint64_t newest_chunk = heap_field(&heap, objects.continuation, ring->paths.tail);
    __u32 chunk_count = 0;
    const uint64_t chunk_bytes = copy_chunks(heap, newest_chunk, nullptr, most_chunk_bytes, chunk_count);

    const DraftEntry draft = reserve((stack_bytes + 7) / 8 * 8 + chunk_bytes, spare_bytes);
    if (!draft) {
        return draft;
    }
    SnapshotRing::Entry& entry = *draft.entry;
    if (objects.thread != 0) {
        sight_thread(&heap, objects, &entry.head.thread);
    }
    char* const bytes = reinterpret_cast<char*>(&entry + 1);
    const uint64_t copied = std::max<long>(read_own(*this, bytes, stack_bytes, sp), 0);
    entry.stack_bytes = copied;
    copy_chunks(heap, newest_chunk, bytes + (copied + 7) / 8 * 8, chunk_bytes, chunk_count);
    entry.head.chunk_count = chunk_count;
    return draft;
}

}  // namespace perf_java::agent
