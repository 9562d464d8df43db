#include <algorithm>

#include "stacks/unwind/x86/walker.h"

namespace perf_java::x86 {
namespace {

using hotspot::BlobKind;
using unwind::NativeRule;

/// In guesses, each of which also stands for a hundred instructions run ahead.
constexpr int effort_per_walk = 4000;
constexpr int frames_to_confirm = 3;
constexpr int deepest_guess = 3;

/// A stub may be entered by a jump from Java code, and then returns as Java code does.
bool runs_as_java(const Cursor& frame) {
    return !frame.site->is_native() && frame.site->kind != BlobKind::stub &&
           frame.site->kind != BlobKind::stub_group;
}

}  // namespace

void FrameRules::begin(const Registers& registers, const unwind::StackBytes& stack) {
    stack_ = stack;
    std::copy_n(registers.general.begin(), no_register, registers_.begin());
    effort_left_ = effort_per_walk;
}

Step FrameRules::step(const Cursor& frame, Cursor& caller) {
    if (frame.site->is_native()) {
        return from_native(frame, caller);
    }
    switch (frame.site->kind) {
        case BlobKind::method:
        case BlobKind::native_method:
            return from_compiled(frame, caller);
        case BlobKind::interpreter:
            return from_interpreter(frame, caller);
        case BlobKind::dispatch:
            return follow(frame, above(frame.sp, frame.fp), caller);
        case BlobKind::adapter:
            return from_adapter(frame, caller);
        default:
            return frame.is_barrier ? from_barrier(frame, caller) : from_stub(frame, caller);
    }
}

bool FrameRules::can_call(const Cursor& caller, const Cursor& frame, bool is_guess) const {
    const unwind::Site& site = *caller.site;
    const bool from_java = runs_as_java(frame);
    if (site.is_native()) {
        return !from_java;
    }
    switch (site.kind) {
        case BlobKind::method:
            return site.has_record || (!from_java && ends_with_call(code_before(caller)));
        case BlobKind::interpreter:
            return !is_guess || site.is_return_entry || (!from_java && ends_with_call(code_before(caller)));
        case BlobKind::dispatch:
            return false;
        default:
            return !is_guess || caller.is_barrier || ends_with_call(code_before(caller));
    }
}

Step FrameRules::follow(const Cursor& frame, const Cursor& candidate, Cursor& caller) {
    if (candidate.pc == 0) {
        return stack_.ends_before(candidate.sp - 8) ? Step::out_of_bytes : Step::lost;
    }
    // Only a leaf can have its return address in a register, and so take no room on the stack.
    if (candidate.sp < frame.sp + (frame.is_leaf ? 0 : 8) || candidate.sp % 8 != 0) {
        return Step::lost;
    }
    caller = {candidate.pc, candidate.sp, candidate.fp, sites_.at(candidate.pc, false)};
    if (caller.site != nullptr && caller.site->is_deopt_handler) {
        const hotspot::CodeBlob& blob = *caller.site->blob;
        caller.pc = stack_.word(caller.sp + blob.original_pc_offset);
        caller.site = blob.contains(caller.pc) ? sites_.at(caller.pc, false) : nullptr;
    }
    if (caller.site == nullptr) {
        return Step::lost;
    }
    caller.has_called_out = !runs_as_java(frame);
    caller.is_barrier = caller.site->kind == BlobKind::stub_group &&
                        caller.pc != sites_.facts().call_stub_return && !frame.site->is_native() &&
                        !ends_with_call(code_before(caller));
    return can_call(caller, frame, false) ? Step::found : Step::lost;
}

bool FrameRules::guess(const Cursor& frame, const Cursor& candidate, Cursor& caller) {
    if (effort_left_-- <= 0 || follow(frame, candidate, caller) != Step::found ||
        !can_call(caller, frame, true)) {
        return false;
    }
    if (guess_depth_ == deepest_guess) {
        return true;
    }
    // A signal frame on the way would replace the registers.
    const auto registers = registers_;
    guess_depth_++;
    Step result = Step::found;
    Cursor current = caller;
    for (int count = 0; count < frames_to_confirm && result == Step::found; count++) {
        Cursor next;
        result = step(current, next);
        current = next;
    }
    guess_depth_--;
    registers_ = registers;
    return result != Step::lost;
}

const Exits& FrameRules::run_ahead(const Cursor& frame, int most_steps) {
    Machine start{.pc = frame.pc};
    if (frame.is_leaf) {
        start.registers = registers_;
    }
    start.registers[rsp] = frame.sp;
    start.registers[rbp] = frame.fp;
    effort_left_ -= most_steps / 100;
    return run_.run(*frame.site->blob, stack_, start, effort_left_ > 0 ? most_steps : 0);
}

Cursor FrameRules::returning(const Machine& machine) const {
    return {run_.word(machine, machine.sp()), machine.sp() + 8, machine.fp()};
}

Step FrameRules::from_native(const Cursor& frame, Cursor& caller) {
    const NativeRule& rule = frame.site->rule;
    if (rule.kind != NativeRule::Kind::ordinary) {
        return rule.kind == NativeRule::Kind::root     ? Step::root
               : rule.kind == NativeRule::Kind::signal ? from_signal(frame, caller)
                                                       : from_bare_native(frame, caller);
    }
    constexpr std::array<uint8_t, 8> by_dwarf_number{rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp};
    const uint8_t base = rule.base_register < 8 ? by_dwarf_number[rule.base_register] : rule.base_register;
    if (base != rsp && base != rbp && (!frame.is_leaf || base >= no_register)) {
        return from_bare_native(frame, caller);
    }
    if (base == rbp && frame.fp == 0 && guess_depth_ == 0) {
        return from_native_without_fp(frame, caller);
    }
    uint64_t sp = (base == rsp ? frame.sp : base == rbp ? frame.fp : registers_[base]) + rule.offset;
    if (rule.is_indirect) {
        sp = stack_.word(sp) + rule.offset_after;
    }
    uint64_t fp = frame.fp;
    if (rule.saved_fp != NativeRule::SavedFp::unchanged) {
        // In an epilogue the tables still name the slot that has just been popped.
        const uint64_t slot = (rule.saved_fp == NativeRule::SavedFp::by_fp ? frame.fp : sp) + rule.fp_offset;
        fp = slot < frame.sp ? frame.fp : stack_.word(slot);
    }
    return follow(frame, {stack_.word(sp + rule.return_offset), sp, fp}, caller);
}

/// The kernel gives only the pc and sp of a blocked thread. Running the function from its start up to the pc
/// shows how far above sp it has put rbp.
Step FrameRules::from_native_without_fp(const Cursor& frame, Cursor& caller) {
    constexpr int most_steps = 4000;
    // A larger frame may be made by a loop that probes each page, and a run takes no loop twice.
    constexpr uint64_t page_bytes = 4096;
    const hotspot::CodeBlob function = sites_.native_function_at(frame.pc - 1);
    Machine start{.pc = function.code_begin};
    start.registers[rsp] = frame.sp;
    effort_left_ -= most_steps / 100;
    const std::optional<Machine> there =
        run_.run_to(function, start, frame.pc, effort_left_ > 0 ? most_steps : 0);
    const uint64_t distance = there ? there->fp() - there->sp() : page_bytes;
    return distance < page_bytes && guess(frame, by_fp(frame.sp + distance), caller) ? Step::found
                                                                                     : Step::lost;
}

Step FrameRules::from_signal(const Cursor& frame, Cursor& caller) {
    // The ucontext_t at sp has its registers from its 40th byte on, in this order, and then rip.
    constexpr std::array<uint8_t, 16> saved{8,   9,   10,  11,  12,  13,  14,  15,
                                            rdi, rsi, rbp, rbx, rdx, rax, rcx, rsp};
    const uint64_t pc_slot = frame.sp + 40 + 8 * saved.size();
    if (!stack_.has_word(pc_slot)) {
        return Step::out_of_bytes;
    }
    for (size_t i = 0; i < saved.size(); i++) {
        registers_[saved[i]] = stack_.word(frame.sp + 40 + 8 * i);
    }
    const uint64_t pc = stack_.word(pc_slot);
    caller = {pc, registers_[rsp], registers_[rbp], sites_.at(pc, true), true};
    return caller.site != nullptr && caller.sp > frame.sp ? Step::found : Step::lost;
}

/// Native code without unwind tables may have a frame pointer. Failing that, the JNI call can still be found.
Step FrameRules::from_bare_native(const Cursor& frame, Cursor& caller) {
    constexpr uint64_t longest_search = 16 << 10;
    constexpr uint64_t longest_interpreted_frame = 512;
    if (frame.is_leaf && guess(frame, above(frame.sp, frame.fp), caller)) {
        return Step::found;
    }
    // An rbp that the code has left alone still points to the frame of the JNI call, which must not be
    // skipped.
    const bool has_frame = guess(frame, by_fp(frame.fp), caller);
    const Cursor framed = caller;
    const uint64_t end = has_frame ? frame.fp : frame.sp + longest_search;
    for (uint64_t slot = frame.sp; slot < end && stack_.has_word(slot) && effort_left_ > 0; slot += 8) {
        const unwind::Site* site = sites_.at(stack_.word(slot), false);
        if (site == nullptr || site->is_native()) {
            continue;
        }
        if (site->kind == BlobKind::native_method &&
            guess(frame, above(slot, slot + site->frame_bytes - 8), caller)) {
            return Step::found;
        }
        for (uint64_t fp = slot + 8 + method_slot;
             site->kind == BlobKind::interpreter && fp < slot + longest_interpreted_frame; fp += 8) {
            const bool may_be_frame = stack_.word(fp - sender_sp_slot) - fp < longest_interpreted_frame;
            const auto method = may_be_frame ? sites_.method_at(stack_.word(fp - method_slot)) : nullptr;
            if (method && method->bytecode_count == 0 && guess(frame, above(slot, fp), caller)) {
                return Step::found;
            }
        }
    }
    caller = framed;
    return has_frame ? Step::found : Step::lost;
}

}  // namespace perf_java::x86
