#include "stacks/jvm_code.h"

#include "stacks/unwind/arm64/walker.h"

namespace perf_java {
namespace {

/// Pointer authentication signs return addresses in their upper bits.
uint64_t unsigned_return_address(uint64_t saved) {
#if defined(__aarch64__)
    return saved & ~uint64_t{0} >> (64 - arm64::address_bits());
#else
    return saved;
#endif
}

void take_chain(std::span<const uint64_t> chain, WalkedStack& stack) {
    stack.user.assign(chain.size(), {{0, CodeAddress::return_address}});
    for (size_t depth = 0; depth < chain.size(); ++depth) {
        stack.user[depth].address.value = chain[depth];
    }
    if (!chain.empty()) {
        stack.user.front().address.kind = CodeAddress::pc;
    }
}

void follow_frame_pointers(const Registers& registers, const unwind::StackMemory& memory,
                           WalkedStack& stack) {
    take_chain(chain_of_frame_pointers(registers, memory), stack);
    stack.end = StackEnd::cut;
    stack.follows_frame_pointers = true;
}

void take_unwound(const UnwoundStack& unwound, WalkedStack& stack) {
    stack.user = unwound.frames;
    stack.end = unwound.reached_root ? StackEnd::root : StackEnd::cut;
    stack.follows_frame_pointers = false;
}

void mark_if_pinned(JvmUnwinder& unwinder, const UnwoundStack& waiting, WalkedStack& stack) {
    if (waiting.virtual_frames != 0 && waiting.is_in_own_call) {
        stack.user.insert(stack.user.begin() + ptrdiff_t(waiting.virtual_frames),
                          {{}, unwinder.label(pinned_frame_name)});
    }
}

}  // namespace

/// A frame pointer points at the caller's, and the return address lies above that.
std::vector<uint64_t> chain_of_frame_pointers(const Registers& registers, const unwind::StackMemory& memory) {
    std::vector<uint64_t> chain{registers.pc};
    for (uint64_t frame = registers.fp, floor = registers.sp;
         frame >= floor && frame < frame + 16 && memory.word(frame + 8) != 0; frame = memory.word(frame)) {
        chain.push_back(unsigned_return_address(memory.word(frame + 8)));
        floor = frame + 16;
    }
    return chain;
}

void JvmCode::walk(const RawSample& sample, std::chrono::nanoseconds time, WalkedStack& stack) const {
    JvmUnwinder* const memory = unwinder();
    stack.kernel = sample.kernel_chain;
    stack.user.clear();
    stack.thread =
        sample.thread != nullptr ? hotspot::identity_from(*sample.thread) : hotspot::ThreadIdentity{};
    if (sample.registers != nullptr && memory == nullptr) {
        return follow_frame_pointers(*sample.registers, sample.stack, stack);
    }
    if (sample.registers != nullptr) {
        const UnwoundStack& unwound = sample.unwound != nullptr
                                          ? *sample.unwound
                                          : memory->unwind(time, *sample.registers, sample.stack);
        take_unwound(unwound, stack);
        if (sample.is_switch || sample.wait_length != 0) {
            mark_if_pinned(*memory, unwound, stack);
        }
        if (unwound.virtual_frames != 0 && !stack.thread.is_virtual) {
            stack.thread = memory->jvm().virtual_thread_at(time, unwound.entry_words);
        }
        return;
    }
    if (memory == nullptr) {
        take_chain(sample.user_chain, stack);
    } else {
        for (const uint64_t value : sample.user_chain) {
            const CodeAddress address{value,
                                      stack.user.empty() ? CodeAddress::pc : CodeAddress::return_address};
            if (!memory->append_frames_at(time, address, stack.user)) {
                stack.user.push_back({address});
            }
        }
    }
    stack.end = sample.chain_end;
    stack.follows_frame_pointers = sample.has_chain && !stack.user.empty();
}

bool JvmCode::walk_blocked(const LookRecord& look, WalkedStack& stack) const {
    const UnwoundStack* unwound =
        unwinder() != nullptr
            ? unwinder()->unwind_blocked(look.tid, look.syscall, look.schedstat, stack.thread)
            : nullptr;
    if (unwound != nullptr) {
        stack.kernel = {};
        take_unwound(*unwound, stack);
        mark_if_pinned(*unwinder(), *unwound, stack);
    }
    return unwound != nullptr;
}

void JvmCode::walk_unmounted(const hotspot::UnmountedThreads::Found& thread, WalkedStack& stack) const {
    stack.kernel = {};
    stack.thread = thread.identity;
    take_unwound(unwinder()->unwind_unmounted(thread.chunks), stack);
}

bool JvmCode::set_time(std::chrono::nanoseconds time, bool is_monotonic_clock) {
    time_ = time;
    is_monotonic_clock_ = is_monotonic_clock;
    const bool is_covered = is_monotonic_clock && files_->is_known_to_cover(time);
    return std::exchange(uses_journal_, is_covered) != is_covered;
}

const PlacedCode* JvmCode::announced_at(uint64_t address) const {
    const PlacedCode* placed = source->timeline != nullptr ? source->timeline->find(time_, address) : nullptr;
    // Samples do not wait for the agent if memory is read, and by now another method may lie there.
    const bool may_be_stale = source->unwinder != nullptr && time_ > source->timeline_until;
    return placed != nullptr && (placed->code.is_stub() || !may_be_stale) ? placed : nullptr;
}

JvmCode::Found JvmCode::find(uint64_t address) {
    if (source && (source->timeline != nullptr || source->unwinder != nullptr)) {
        return {announced_at(address)};
    }
    if (const CodeTimeline* journal = files_->timeline_at(time_, is_monotonic_clock_)) {
        const PlacedCode* placed = journal->find(time_, address);
        uses_journal_ |= placed != nullptr;
        return {placed, nullptr, placed != nullptr ? placed->unloaded : std::chrono::nanoseconds{}};
    }
    // A watched JVM's agent may yet report, and then knows better than the map.
    return {nullptr, files_->map().find(address),
            source ? std::chrono::nanoseconds{} : std::chrono::nanoseconds::max()};
}

const PlacedCode* JvmCode::correction_of(const UnwoundFrame& walked) const {
    if (source->timeline == nullptr) {
        return nullptr;
    }
    const JvmFrame& found = frame(walked.id);
    const bool is_unknown = found.kind == FrameKind::compiled && found.method.name.empty();
    const PlacedCode* placed =
        is_unknown || found.is_whole_blob ? announced_at(walked.address.value) : nullptr;
    return placed != nullptr && (is_unknown || placed->code.is_stub()) ? placed : nullptr;
}

}  // namespace perf_java
