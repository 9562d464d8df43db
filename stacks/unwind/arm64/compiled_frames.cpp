// The rules for compiled methods, adapters and stubs, which have no unwind tables.
//
// At a call, a compiled frame has the size that its blob states, with the caller's fp and the return address
// in its top two words (frame::sender_for_compiled_frame in frame_aarch64.inline.hpp). Anywhere else the code
// is run ahead to a place where the frame is known (see ../run_ahead.h). All the files that are cited here
// are in HotSpot's cpu/aarch64/.

#include "os/text.h"
#include "stacks/unwind/arm64/walker.h"

namespace perf_java::arm64 {
namespace {

using hotspot::BlobKind;
using hotspot::CodeBlob;
using unwind::few_steps;
using unwind::many_steps;

/// The most that a stub or a wrapper has below its frame pointer: all registers, with the widest vectors.
constexpr uint64_t longest_register_area = 12 << 10;
/// The trap that closes a method to calls where a jump would not reach (NativeIllegalInstruction::insert in
/// nativeInst_aarch64.cpp).
constexpr uint32_t closed_entry = 0xd4bbd5a1;

/// A method jumps to another blob without a frame to look up its receiver, to rethrow, and from a poll at its
/// return, whose address it first puts in x8 (C2SafepointPollStub::emit in c2_CodeStubs_aarch64.cpp). To its
/// exception handler, to be deoptimised and through its trampolines, it takes its frame along.
bool jumps_without_frame(const CodeBlob& blob, uint64_t jump) {
    return jump < blob.code_begin + blob.frame_complete ||
           find_before(
               blob, jump, 8,
               [&](const Instruction& one) {
                   return one.restores_link() ||
                          (one.operation == Operation::store && one.reg == x8 && one.base == x28);
               }) != 0;
}

/// Whether a stub has pointed fp at its own frame. If not, fp may be that of any caller.
bool has_set_fp(const CodeBlob& blob, uint64_t address) {
    constexpr uint64_t longest_stub = 4096;
    const hotspot::BlobPart* part = blob.part_at(address);
    const uint64_t begin =
        std::max({blob.code_begin, part != nullptr ? part->begin : 0, address - longest_stub});
    for (uint64_t at = address - 4; at >= begin; at -= 4) {
        if (instruction_at(blob, at) == Instruction{Operation::assign, fp, sp}) {
            return true;
        }
    }
    return false;
}

/// A signal handler sends a thread from a poll to this blob, with lr stale. The blob stores the poll's
/// address as its return address before its first call (SharedRuntime::generate_handler_blob).
bool lacks_return_address(const CodeBlob& blob, uint64_t pc) {
    for (; blob.name == "SafepointBlob" && blob.contains(pc); pc += 4) {
        const Instruction one = instruction_at(blob, pc);
        if (one.is_call() || one.ends_block()) {
            break;
        }
        if (one == Instruction{Operation::store, one.reg, fp, 8}) {
            // After the call it moves that address past the poll, which is no matter.
            return find_before(blob, pc, 1024,
                               [](const Instruction& earlier) { return earlier.is_call(); }) == 0;
        }
    }
    return false;
}

}  // namespace

/// C1 also calls by `adr lr` and a jump, from the end of its method (MonitorExitStub::emit_code in
/// c1_CodeStubs_aarch64.cpp). Its stubs for exceptions put the handler in place of their return address.
bool Walker::follows_call(const Cursor& frame, const Cursor& callee) const {
    enum Memo : uint8_t { not_known, is_linked, is_not_linked };
    const CodeBlob& blob = *frame.code->blob;
    if (const bool is_call = instruction_at(blob, frame.pc - 4).is_call();
        is_call || blob.kind != BlobKind::method) {
        return is_call;
    }
    if (!callee.code->is_native() && contains(callee.code->blob->name, "_exception")) {
        return true;
    }
    uint8_t& memo = frame.code->memo;
    const Instruction link{Operation::assign, lr, no_register, int64_t(frame.pc)};
    for (uint64_t at = frame.pc; memo == not_known; at += 4) {
        memo = !blob.contains(at) ? is_not_linked : instruction_at(blob, at) == link ? is_linked : not_known;
    }
    return memo == is_linked;
}

Cursor Walker::by_running_method(const Cursor& frame, int most_steps) {
    const Exits& exits = run_ahead(frame, most_steps);
    const auto with_whole_frame = [&](const Machine& machine) {
        const uint64_t top = machine.registers[sp] + frame.code->frame_bytes;
        return Cursor{run_.word(machine, top - 8), top, run_.word(machine, top - 16)};
    };
    if (exits.at_return) {
        return returning(exits.at_return);
    }
    if (exits.at_recorded_call) {
        return with_whole_frame(*exits.at_recorded_call);
    }
    if (const std::optional<Machine>& jump = after_jump(exits)) {
        return jumps_without_frame(*frame.code->blob, jump->last_pc) ? leaving(jump)
                                                                     : with_whole_frame(*jump);
    }
    return exits.after_prologue ? with_whole_frame(*exits.after_prologue) : Cursor{};
}

Step Walker::from_compiled(const Cursor& frame, Cursor& caller) {
    const uint64_t size = frame.code->frame_bytes;
    if (size == 0) {  // The intrinsics that link method handles only jump on.
        return from_stub(frame, caller);
    }
    const Cursor whole = by_size(frame.sp, size);
    // A JNI wrapper keeps a frame pointer, and pushes its arguments around calls of the runtime.
    const bool is_wrapper = frame.code->kind == BlobKind::native_method;
    const uint64_t pushed = frame.fp + 16 - whole.sp;
    if (is_wrapper && !frame.is_interrupted() && pushed != 0 && pushed < longest_register_area &&
        guess(frame, by_fp(frame.fp), caller)) {
        return Step::found;
    }
    if (!frame.is_interrupted() && (frame.code->has_record || is_wrapper)) {
        const Step result = follow(frame, whole, caller);
        if (result != Step::lost || (frame.code->has_record && !frame.has_called_out)) {
            return result;
        }
    }

    const CodeBlob& blob = *frame.code->blob;
    if (frame.is_interrupted() && word_at(blob, frame.pc) == closed_entry) {
        return follow(frame, by_lr(frame), caller);
    }
    const Cursor worked_out = by_running_method(frame, few_steps);
    const Cursor frameless = blob.contains(without_signature(registers_[lr])) ? Cursor{} : by_lr(frame);
    if (guess_any(frame, std::array{worked_out, whole, frameless, is_wrapper ? by_fp(frame.fp) : Cursor{}},
                  caller) ||
        guess(frame, by_running_method(frame, many_steps), caller)) {
        return Step::found;
    }
    return stack_.ends_before(whole.sp - 8) ? Step::out_of_bytes : Step::lost;
}

/// An adapter ends in a jump with the return address in lr. On the way to the interpreter it keeps its
/// caller's sp in a register, and then makes room for the arguments (gen_c2i_adapter in
/// sharedRuntime_aarch64.cpp). On the way back, the caller is found by fp alone.
Step Walker::from_adapter(const Cursor& frame, Cursor& caller) {
    const CodeBlob& blob = *frame.code->blob;
    const Exits& exits = run_ahead(frame, many_steps);
    const auto before_arguments = [&](const std::optional<Machine>& jump) {
        Cursor candidate = leaving(jump);
        const auto keeps_sp = [](const Instruction& one) {
            return one == Instruction{Operation::assign, one.reg, sp} && (one.reg == x13 || one.reg == x19);
        };
        if (const uint64_t kept = jump ? find_before(blob, jump->last_pc, 1024, keeps_sp) : 0; kept != 0) {
            const Instruction next = instruction_at(blob, kept + 4);
            candidate.sp -= next.reg == sp && next.base == sp ? next.value : 0;
        }
        candidate.sp = std::max(candidate.sp, frame.sp);
        return candidate;
    };
    const std::array candidates{before_arguments(exits.after_indirect_jump),
                                before_arguments(exits.after_tail_jump)};
    return guess_any(frame, candidates, caller) ? Step::found : Step::lost;
}

/// A stub calls the runtime with two more words pushed or none, by JDK (aarch64_enc_java_to_runtime in
/// aarch64.ad), so its size comes second even at a call.
Step Walker::from_stub(const Cursor& frame, Cursor& caller) {
    const CodeBlob& blob = *frame.code->blob;
    if (lacks_return_address(blob, frame.pc)) {
        return Step::lost;
    }
    const Exits& exits = run_ahead(frame, many_steps);
    const Cursor whole = blob.frame_bytes >= 16 ? by_size(frame.sp, blob.frame_bytes) : Cursor{};
    // A return address into the stub itself is left over from a call that it has made.
    const auto fresh = [&](const Cursor& candidate) {
        const uint64_t pc = without_signature(candidate.pc);
        const bool is_own = blob.contains(pc) && blob.part_at(pc) == blob.part_at(frame.pc);
        return is_own ? Cursor{} : candidate;
    };
    // On the way to an exception handler, the return address is in x3 (generate_forward_exception in
    // stubGenerator_aarch64.cpp).
    const std::array candidates{returning(exits.at_return), fresh(leaving(exits.after_tail_jump)),
                                fresh(leaving(exits.after_indirect_jump)),
                                fresh(leaving(exits.after_indirect_jump, x3))};
    if (guess_any(frame, candidates, caller)) {
        return Step::found;
    }
    // The stubs that thaw a virtual thread's frames run with the fp of its entry.
    if (frame.fp - frame.sp < longest_register_area && guess(frame, fresh(by_fp(frame.fp)), caller) &&
        (has_set_fp(blob, frame.pc) || runs_continuation(caller))) {
        return Step::found;
    }
    return guess_any(frame, std::array{fresh(whole), fresh(by_lr(frame))}, caller) ? Step::found : Step::lost;
}

}  // namespace perf_java::arm64
