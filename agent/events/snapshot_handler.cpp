#include "agent/events/snapshot_handler.h"

#include <poll.h>
#include <pthread.h>
#include <sys/auxv.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <ucontext.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>

#include "protocol/z_references.h"

namespace perf_java::agent {

namespace {

constinit std::array<SnapshotOutlet, 8> outlets;
constinit int claimed_signal = 0;
/// The first thread's control block is not on its stack. This address is, above all its frames.
constinit uint64_t top_of_first_stack = 0;
constinit pid_t first_thread = 0;

void take_registers(const mcontext_t& context, SnapshotHead& head) {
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
    head.sp = context.sp;
    head.fp = context.regs[29];
#endif
}

uint64_t stack_pointer_of(const mcontext_t& context) {
#if defined(__x86_64__)
    return context.gregs[REG_RSP];
#else
    return context.sp;
#endif
}

/// The C library's pread would be a point at which the thread can be cancelled.
long read_own(const SnapshotOutlet& outlet, void* to, uint64_t size, uint64_t from) {
    return syscall(SYS_pread64, outlet.memory, to, size, from);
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

void write_snapshot(const SnapshotOutlet& outlet, SnapshotRing& ring, const mcontext_t& context, int missed) {
    const int32_t tid = current_tid();
    const uint64_t sp = stack_pointer_of(context);
    const uint64_t used = (tid == first_thread ? top_of_first_stack : uint64_t(pthread_self())) - sp;
    const uint64_t stack_bytes = std::min<uint64_t>(
        used < largest_thread_stack ? used : uint64_t{most_bytes_of_a_foreign_stack}, most_stack_bytes);
    const HeapReader heap{
        &ring.paths,
        [](const void* source, void* to, __u32 size, __u64 from) -> long {
            return read_own(*static_cast<const SnapshotOutlet*>(source), to, size, from) == size ? 0 : -1;
        },
        &outlet, z_object};
    const ThreadObjects objects =
        ring.has_paths ? objects_of_thread(
                             &heap, heap_number(&heap, uint64_t(pthread_self()), ring.paths.thread_slot, 8))
                       : ThreadObjects{};
    const uint64_t newest_chunk = heap_field(&heap, objects.continuation, ring.paths.tail);
    __u32 chunk_count = 0;
    const uint64_t chunk_bytes = copy_chunks(heap, newest_chunk, nullptr, most_chunk_bytes, chunk_count);
    const uint64_t size = sizeof(SnapshotRing::Entry) + (stack_bytes + 7) / 8 * 8 + chunk_bytes;

    uint64_t position = ring.reserved.load();
    do {
        if (position + size > ring.consumed.load() + outlet.capacity) {
            ++ring.lost;
            return;
        }
    } while (!ring.reserved.compare_exchange_weak(position, position + size));

    SnapshotRing::Entry& entry = ring.at(position, outlet.capacity);
    entry.size = size;
    entry.head.time = now().count();
    entry.head.weight = outlet.interval * (1 + missed);
    entry.head.tid = tid;
    take_registers(context, entry.head);
    prctl(PR_GET_NAME, entry.head.name);
    entry.head.thread.virtual_id = entry.head.thread.bytes_per_character = 0;
    if (objects.thread != 0) {
        sight_thread(&heap, objects, &entry.head.thread);
    }
    char* const bytes = reinterpret_cast<char*>(&entry + 1);
    const uint64_t copied = std::max<long>(read_own(outlet, bytes, stack_bytes, sp), 0);
    entry.stack_bytes = copied;
    copy_chunks(heap, newest_chunk, bytes + (copied + 7) / 8 * 8, chunk_bytes, chunk_count);
    entry.head.chunk_count = chunk_count;
    entry.mark.store(SnapshotRing::mark_of(position), std::memory_order_release);
}

void on_timer_signal(int /*signal*/, siginfo_t* info, void* context) {
    const int saved_errno = errno;
    for (SnapshotOutlet& outlet : outlets) {
        if (info != nullptr && info->si_code == SI_TIMER && info->si_value.sival_ptr == &outlet) {
            ++outlet.users;
            if (SnapshotRing* ring = outlet.ring) {
                write_snapshot(outlet, *ring, static_cast<ucontext_t*>(context)->uc_mcontext,
                               info->si_overrun);
            }
            --outlet.users;
        }
    }
    errno = saved_errno;
}

bool has_handler(int signal, void* handler) {
    struct sigaction action{};
    return sigaction(signal, nullptr, &action) == 0 &&
           reinterpret_cast<void*>(action.sa_sigaction) == handler;
}

bool has_our_handler(int signal) {
    return signal != 0 && has_handler(signal, reinterpret_cast<void*>(on_timer_signal));
}

bool is_ignored_by_default(int signal) {
    return signal == SIGURG || signal == SIGWINCH;
}

}  // namespace

SnapshotOutlet* free_outlet() {
    const auto found = std::ranges::find_if(
        outlets, [](const SnapshotOutlet& one) { return one.ring == nullptr && one.users == 0; });
    return found != outlets.end() ? &*found : nullptr;
}

bool close_outlet(SnapshotOutlet& outlet) {
    outlet.ring = nullptr;
    for (int waited = 0; outlet.users != 0 && waited < 1000; ++waited) {
        poll(nullptr, 0, 1);
    }
    return outlet.users == 0;
}

std::optional<int> claim_signal() {
    if (has_our_handler(claimed_signal)) {
        return claimed_signal;
    }
    top_of_first_stack = getauxval(AT_RANDOM);
    first_thread = getpid();
    // The first two do no harm if the program puts the default back while timers run. Other profilers take
    // SIGPROF and SIGVTALRM, and the JDK takes SIGRTMAX - 2.
    for (const int signal : {SIGURG, SIGWINCH, SIGRTMAX - 7, SIGRTMAX - 8, SIGRTMAX - 9}) {
        struct sigaction action{};
        action.sa_sigaction = on_timer_signal;
        action.sa_flags = SA_SIGINFO | SA_RESTART | SA_ONSTACK;
        sigfillset(&action.sa_mask);
        if (has_handler(signal, reinterpret_cast<void*>(SIG_DFL)) &&
            sigaction(signal, &action, nullptr) == 0) {
            return claimed_signal = signal;
        }
    }
    return std::nullopt;
}

void release_signal() {
    // Any other signal keeps the handler, since one that is still on its way would end the JVM.
    if (std::ranges::all_of(outlets, [](const SnapshotOutlet& one) { return one.ring == nullptr; }) &&
        is_ignored_by_default(claimed_signal) && has_our_handler(claimed_signal)) {
        struct sigaction action{};
        sigaction(std::exchange(claimed_signal, 0), &action, nullptr);
    }
}

}  // namespace perf_java::agent
