#include "stacks/jvm_code.h"

namespace perf_java {
namespace {

void follow_frame_pointers(const Registers& registers, const unwind::StackMemory& memory,
                           WalkedStack& stack) {
    for (const uint64_t value : chain_of_frame_pointers(registers, memory)) {
        stack.user.push_back({{value, stack.user.empty() ? CodeAddress::pc : CodeAddress::return_address}});
    }
    stack.end = StackEnd::cut;
    stack.follows_frame_pointers = true;
}

void take_unwound(const UnwoundStack& unwound, WalkedStack& stack) {
    stack.user = unwound.frames;
    stack.end = unwound.reached_root ? StackEnd::root : StackEnd::cut;
    stack.follows_frame_pointers = false;
}

}  // namespace

/// A frame pointer points at the caller's, and the return address lies above that.
std::vector<uint64_t> chain_of_frame_pointers(const Registers& registers, const unwind::StackMemory& memory) {
    std::vector<uint64_t> chain{registers.pc};
    for (uint64_t frame = registers.fp, floor = registers.sp;
         frame >= floor && frame < frame + 16 && memory.word(frame + 8) != 0; frame = memory.word(frame)) {
        chain.push_back(memory.word(frame + 8));
        floor = frame + 16;
    }
    return chain;
}

void JvmCode::walk(const RawSample& sample, std::chrono::nanoseconds time, WalkedStack& stack) const {
    JvmUnwinder* const memory = unwinder();
    stack.kernel = sample.kernel_chain;
    stack.user.clear();
    if (sample.unwound != nullptr && memory != nullptr) {
        return take_unwound(*sample.unwound, stack);
    }
    if (sample.registers != nullptr) {
        memory != nullptr ? take_unwound(memory->unwind(time, *sample.registers, sample.stack), stack)
                          : follow_frame_pointers(*sample.registers, sample.stack, stack);
        return;
    }
    for (const uint64_t value : sample.user_chain) {
        const CodeAddress address{value, stack.user.empty() ? CodeAddress::pc : CodeAddress::return_address};
        if (memory == nullptr || !memory->append_frames_at(time, address, stack.user)) {
            stack.user.push_back({address});
        }
    }
    stack.end = sample.chain_end;
    stack.follows_frame_pointers = sample.has_chain && !stack.user.empty();
}

bool JvmCode::walk_blocked(const LookRecord& look, WalkedStack& stack) const {
    const UnwoundStack* unwound =
        unwinder() != nullptr ? unwinder()->unwind_blocked(look.tid, look.syscall, look.schedstat) : nullptr;
    if (unwound != nullptr) {
        stack.kernel = {};
        take_unwound(*unwound, stack);
    }
    return unwound != nullptr;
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
