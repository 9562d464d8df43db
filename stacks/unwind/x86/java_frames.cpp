// The rules for the code that HotSpot generates, which has no unwind tables.
//
// At a call, a compiled frame has the size that its blob states, and an interpreted one is linked through
// rbp. Anywhere else the frame may be half built, or the code may have pushed registers. There the code is
// run ahead to a place where the frame is known (see run_ahead.h), and if that fails the usual shapes are
// tried as guesses. The shapes are those of frame::sender_raw in frame_x86.inline.hpp. All the files that
// are cited here are in HotSpot's cpu/x86/.

#include "os/text.h"
#include "stacks/unwind/x86/walker.h"

namespace perf_java::x86 {
namespace {

using hotspot::BlobKind;
using unwind::few_steps;
using unwind::many_steps;

constexpr int steps_out_of_interpreter = 8;
/// How far the interpreter's caller may have its sp above the return address: 255 arguments of two words.
constexpr uint64_t longest_arguments = 4096;
/// The most room for a method's locals, whose count has 16 bits.
constexpr uint64_t longest_locals = 8 << 16;

/// push rax (the return address); push rbp; mov rbp, rsp. TemplateInterpreterGenerator::generate_fixed_frame
/// goes on to push r13, which has the caller's sp until then, and rbx, which has the Method*.
constexpr std::string_view interpreter_prologue = "\x50\x55\x48\x8b\xec";

}  // namespace

Cursor Walker::by_running_method(const Cursor& frame, int most_steps) {
    const Exits& exits = run_ahead(frame, most_steps);
    const auto with_whole_frame = [&](const Machine& machine) {
        const uint64_t top = machine.sp() + frame.code->frame_bytes;
        return Cursor{run_.word(machine, top - 8), top, run_.word(machine, top - 16)};
    };
    if (exits.at_return) {
        return returning(*exits.at_return);
    }
    if (exits.at_recorded_call) {
        return with_whole_frame(*exits.at_recorded_call);
    }
    if (exits.after_tail_jump) {
        return returning(*exits.after_tail_jump);
    }
    // An indirect jump is that of a `switch` through its table.
    const std::optional<Machine>& in_body =
        exits.after_prologue ? exits.after_prologue : exits.after_indirect_jump;
    return in_body ? with_whole_frame(*in_body) : Cursor{};
}

Step Walker::from_compiled(const Cursor& frame, Cursor& caller) {
    const uint64_t size = frame.code->frame_bytes;
    // The intrinsics that link method handles only jump on, though Z's barrier in them saves registers.
    if (size == 0) {
        return from_stub(frame, caller);
    }
    const Cursor whole = by_size(frame.sp, size);
    if (!frame.is_interrupted() && (frame.code->has_record || frame.code->kind == BlobKind::native_method)) {
        const Step result = follow(frame, whole, caller);
        if (result != Step::lost || (frame.code->has_record && !frame.has_called_out)) {
            return result;
        }
    }

    if (guess(frame, by_running_method(frame, few_steps), caller) || guess(frame, whole, caller) ||
        (frame.is_interrupted() && guess(frame, above(frame.sp, frame.fp), caller)) ||
        (frame.code->kind == BlobKind::native_method && guess(frame, by_fp(frame.fp), caller)) ||
        guess(frame, by_running_method(frame, many_steps), caller)) {
        return Step::found;
    }
    return stack_.ends_before(whole.sp - 8) ? Step::out_of_bytes : Step::lost;
}

InterpreterPhase Walker::phase_of(const Cursor& frame) {
    if (frame.code->is_return_entry && !frame.is_interrupted()) {
        return InterpreterPhase::in_frame;
    }
    const hotspot::CodeBlob& blob = *frame.code->blob;
    const hotspot::BlobPart* codelet = blob.part_at(frame.pc);
    if (codelet != nullptr && contains(codelet->name, "method entry point") &&
        blob.contains(codelet->begin)) {
        // The entries of Math.sin and the like never build a frame.
        const size_t prologue = std::string_view{blob.code}
                                    .substr(codelet->begin - blob.code_begin, codelet->end - codelet->begin)
                                    .find(interpreter_prologue);
        const uint64_t offset = frame.pc - codelet->begin;
        if (offset <= prologue) {
            return InterpreterPhase::before_frame;
        }
        if (offset <= prologue + 2) {
            return offset == prologue + 1 ? InterpreterPhase::pushing_return : InterpreterPhase::saving_fp;
        }
    }
    if (!frame.is_interrupted()) {
        return InterpreterPhase::in_frame;
    }
    // After its `leave`, a method pops the return address, restores the caller's sp and jumps
    // (TemplateTable::_return in templateTable_x86.cpp).
    const std::optional<Machine>& jump = run_ahead(frame, steps_out_of_interpreter).after_indirect_jump;
    const unwind::AddressInfo* target =
        jump && !jump->has_left_frame ? code_map_.at_return(jump->pc) : nullptr;
    const bool returns =
        target != nullptr && (target->is_return_entry || target->has_record || target->is_deopt_handler ||
                              target->kind == BlobKind::stub_group);
    return returns ? InterpreterPhase::after_frame : InterpreterPhase::in_frame;
}

Step Walker::from_interpreter(const Cursor& frame, Cursor& caller) {
    // Until the frame has it, the caller's sp is in r13. It differs from the one at the call by the
    // arguments.
    const uint64_t sender_sp = registers_[r13];
    switch (phase_of(frame)) {
        case InterpreterPhase::in_frame: {
            if (frame.fp < frame.sp || !stack_.has_word(frame.fp + 8)) {
                return frame.fp >= frame.sp && stack_.ends_before(frame.fp + 8) ? Step::out_of_bytes
                                                                                : Step::lost;
            }
            const uint64_t slot = frame.fp - sender_sp_slot;
            const uint64_t sp = slot < frame.sp ? sender_sp : stack_.word(slot);
            return sp > frame.fp
                       ? follow(frame, {stack_.word(frame.fp + 8), sp, stack_.word(frame.fp)}, caller)
                       : Step::lost;
        }
        case InterpreterPhase::pushing_return:
            return follow(frame, {stack_.word(frame.sp), sender_sp, frame.fp}, caller);
        case InterpreterPhase::saving_fp:
            return follow(frame, {stack_.word(frame.sp + 8), sender_sp, frame.fp}, caller);
        case InterpreterPhase::after_frame: {
            const std::optional<Machine>& jump =
                run_ahead(frame, steps_out_of_interpreter).after_indirect_jump;
            return jump ? follow(frame, {jump->pc, jump->sp(), jump->fp()}, caller) : Step::lost;
        }
        case InterpreterPhase::before_frame:
            break;
    }
    // The return address is in rax while the locals are pushed. An entry that has called a stub has it
    // a few words further up.
    const auto try_return = [&](uint64_t pc, uint64_t slot) {
        const bool has_sender_sp = sender_sp - frame.sp < longest_arguments + longest_locals;
        return guess(frame, {pc, has_sender_sp ? sender_sp : slot + 8, frame.fp}, caller);
    };
    if (try_return(stack_.word(frame.sp), frame.sp) ||
        (frame.is_interrupted() && try_return(registers_[rax], frame.sp))) {
        return Step::found;
    }
    for (uint64_t slot = frame.sp + 8; slot <= frame.sp + 48; slot += 8) {
        if (try_return(stack_.word(slot), slot)) {
            return Step::found;
        }
    }
    return Step::lost;
}

/// An adapter moves the return address about, and ends with it at sp. On the way to the interpreter, it
/// leaves the caller's sp in r13 (gen_c2i_adapter in sharedRuntime_x86_64.cpp).
Step Walker::from_adapter(const Cursor& frame, Cursor& caller) {
    const Exits& exits = run_ahead(frame, few_steps);
    std::array<Cursor, 4> candidates{};
    if (const std::optional<Machine>& jump = exits.after_indirect_jump) {
        candidates[0] = candidates[1] = returning(*jump);
        candidates[0].sp =
            jump->registers[r13] - candidates[1].sp < longest_arguments ? jump->registers[r13] : 0;
        // Interpreted callers are found by rbp alone, and the arguments may have been moved below their sp.
        candidates[1].sp = std::max(candidates[1].sp, frame.sp + (frame.is_interrupted() ? 0 : 8));
    }
    candidates[2] = above(frame.sp, frame.fp);
    candidates[3] = {frame.is_interrupted() ? registers_[rax] : 0, frame.sp, frame.fp};
    if (guess_any(frame, candidates, caller)) {
        return Step::found;
    }
    // patch_callers_callsite has saved all registers. One of them, r13, points just above them, at the return
    // address.
    constexpr uint64_t longest_register_area = 4096;
    for (uint64_t slot = frame.sp; !frame.is_interrupted() && slot < frame.sp + longest_register_area;
         slot += 8) {
        const bool is_saved_sp = stack_.word(slot) > slot && stack_.word(slot) - slot <= 256;
        if (is_saved_sp && guess(frame, above(stack_.word(slot), frame.fp), caller)) {
            return Step::found;
        }
    }
    return Step::lost;
}

Step Walker::from_stub(const Cursor& frame, Cursor& caller) {
    const hotspot::CodeBlob& blob = *frame.code->blob;
    const Cursor whole = blob.frame_bytes >= 16 ? by_size(frame.sp, blob.frame_bytes) : Cursor{};
    if (!frame.is_interrupted() && guess(frame, whole, caller)) {
        return Step::found;
    }

    const Exits& exits = run_ahead(frame, many_steps);
    std::array<Cursor, 7> candidates{};
    if (exits.at_return) {
        candidates[0] = returning(*exits.at_return);
    }
    if (exits.after_tail_jump) {
        candidates[1] = returning(*exits.after_tail_jump);
    }
    if (const std::optional<Machine>& jump = exits.after_indirect_jump) {
        candidates[2] = returning(*jump);
        // On the way to an exception handler, the return address has been popped into rdx
        // (generate_forward_exception in stubGenerator_x86_64.cpp).
        candidates[3] = {jump->registers[rdx], jump->sp(), jump->fp()};
        // C2's exception blob loads it into rdx again, from the thread
        // (OptoRuntime::generate_exception_blob).
        candidates[6] = {frame.is_interrupted() ? registers_[rdx] : 0, jump->sp(), jump->fp()};
    }
    candidates[4] = frame.is_interrupted() ? above(frame.sp, frame.fp) : Cursor{};
    candidates[5] = frame.is_interrupted() ? whole : Cursor{};
    if (guess_any(frame, candidates, caller)) {
        return Step::found;
    }

    // Look for the call that leads into this blob. Up to rbp is far enough if the stub has set it.
    constexpr uint64_t longest_frame = 4096;
    for (uint64_t slot = frame.sp; slot < frame.sp + longest_frame && effort_left_ > 0; slot += 8) {
        if (slot == frame.fp + 8 && guess(frame, by_fp(frame.fp), caller)) {
            return Step::found;
        }
        Cursor candidate = above(slot, frame.fp);
        candidate.code = code_map_.at_return(candidate.pc);
        if (candidate.code != nullptr && !candidate.code->is_native() &&
            blob.contains(call_target(candidate.code_before(), candidate.pc)) &&
            guess(frame, candidate, caller)) {
            return Step::found;
        }
    }
    return Step::lost;
}

std::optional<JvmFrameId> Walker::interpreted_frame(const Cursor& frame) {
    const InterpreterPhase phase = phase_of(frame);
    if (phase != InterpreterPhase::in_frame || frame.fp - method_slot < frame.sp) {
        // A method that is being entered is in rbx.
        const bool is_entering = frame.is_interrupted() && phase != InterpreterPhase::after_frame &&
                                 code_map_.method_at(registers_[rbx]);
        return is_entering ? std::optional{code_map_.interpreted(registers_[rbx], 0, false)} : std::nullopt;
    }
    return method_in_frame(frame, frame.fp, registers_[r13]);
}

}  // namespace perf_java::x86
