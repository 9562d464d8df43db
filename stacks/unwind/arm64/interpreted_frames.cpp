// The rules for the interpreter, whose frames are linked through fp.
//
// What holds at an address depends on the instructions before it in its codelet, so those are read once:
//
//     stp  x29, x30, [sp, #80]     entering: the return address is in lr, the Method* in x12
//     add  x29, sp, #80
//     ...                          linking: the caller's sp is still in a register, x13 or from JDK 20 x19
//     stp  xzr, x19, [sp, #64]
//     ...                          running
//     mov  sp, x29
//     ldp  x29, x30, [sp], #16     leaving: the code is run ahead to its return
//
// These are generate_fixed_frame in HotSpot's cpu/aarch64/templateInterpreterGenerator_aarch64.cpp, and
// remove_activation in interp_masm_aarch64.cpp. A collector's barrier may make a small frame at any point.

#include <bit>

#include "os/text.h"
#include "stacks/unwind/arm64/walker.h"

namespace perf_java::arm64 {
namespace {

constexpr int steps_out_of_interpreter = 200;

enum Phase : uint8_t { entering, linking, running, leaving_frame };

/// It fits `AddressInfo::memo`, and is not 0 there since x0 never has the caller's sp.
struct InterpreterState {
    uint8_t phase : 2 = running;
    /// fp points to two words that a barrier has pushed: the interpreter's fp and lr.
    uint8_t is_in_barrier : 1 = 0;
    /// The register that has the caller's sp until the frame has it. lr if there is none, as in the entries
    /// of Math.sin and the like, which build no frame.
    uint8_t sender_sp : 5 = lr;
};

constexpr Instruction pushes_link{Operation::store, fp, sp, -16, lr, -16};
constexpr Instruction pops_link{Operation::load, fp, sp, 0, lr, 16};

bool points_fp_into_frame(const Instruction& one) {
    return one.operation == Operation::assign && one.reg == fp && one.base == sp && one.value > 0;
}

/// The `stp xzr, xN` that follows the setting of fp in a method's entry. 0 if there is none.
uint64_t find_store_of_sender_sp(const hotspot::CodeBlob& blob, const hotspot::BlobPart& entry) {
    int64_t slot = 0;
    for (uint64_t at = entry.begin; at < entry.end && blob.contains(at); at += 4) {
        const Instruction one = instruction_at(blob, at);
        slot = points_fp_into_frame(one) ? one.value - 16 : slot;
        if (slot != 0 && one == Instruction{Operation::store, no_register, sp, slot, one.second} &&
            one.second < fp && one.second != x0) {
            return at;
        }
    }
    return 0;
}

InterpreterState read_state(const hotspot::CodeBlob& blob, const hotspot::BlobPart& codelet, uint64_t pc) {
    InterpreterState state;
    uint64_t store = 0;
    if (contains(codelet.name, "method entry point")) {
        store = find_store_of_sender_sp(blob, codelet);
        state.phase = entering;
        state.sender_sp = store != 0 ? instruction_at(blob, store).second : uint8_t{lr};
    }
    bool has_pushed = false;
    for (uint64_t at = codelet.begin; at < pc; at += 4) {
        const Instruction one = instruction_at(blob, at);
        if (one == pushes_link) {
            has_pushed = true;
        } else if (one == Instruction{Operation::assign, fp, sp}) {
            state.is_in_barrier = has_pushed ? 1 : 0;
        } else if (one == pops_link) {
            state.phase = std::exchange(has_pushed, false) ? state.phase : uint8_t{leaving_frame};
            state.is_in_barrier = 0;
        } else if (state.phase == entering && points_fp_into_frame(one)) {
            state.phase = linking;
        } else if (at == store || (state.phase == leaving_frame && one.ends_block())) {
            state.phase = running;
        }
    }
    // The slots lie below sp by now.
    if (!has_pushed && instruction_at(blob, pc) == pops_link) {
        state.phase = leaving_frame;
    }
    return state;
}

InterpreterState state_of(const Cursor& frame) {
    unwind::AddressInfo& code = *frame.code;
    if (code.memo == 0) {
        const hotspot::BlobPart* codelet = code.blob->part_at(frame.address().for_lookup());
        const bool is_plain = codelet == nullptr || !code.blob->contains(codelet->begin);
        code.memo = std::bit_cast<uint8_t>(is_plain ? InterpreterState{}
                                                    : read_state(*code.blob, *codelet, frame.pc));
    }
    return std::bit_cast<InterpreterState>(code.memo);
}

}  // namespace

Step Walker::from_interpreter(const Cursor& frame, Cursor& caller) {
    const InterpreterState state = state_of(frame);
    const uint64_t own_fp = state.is_in_barrier != 0 ? stack_.word(frame.fp) : frame.fp;
    // An interpreted caller keeps its sp below room for all its operands, so its callee's frame may lie
    // higher.
    const auto raised = [&](Cursor candidate) {
        candidate.sp = std::max(candidate.sp, frame.sp);
        return candidate;
    };
    if (state.phase == running || state.phase == linking) {
        if (own_fp < frame.sp || !stack_.has_word(own_fp + 8)) {
            return own_fp >= frame.sp && stack_.ends_before(own_fp + 8) ? Step::out_of_bytes : Step::lost;
        }
        Cursor linked = by_fp(own_fp);
        linked.sp =
            std::max(linked.sp, state.phase == linking ? registers_[state.sender_sp]
                                                       : stack_.word(own_fp - unwind::sender_sp_slot));
        return follow(frame, linked, caller);
    }
    if (state.phase == entering && state.sender_sp != lr) {
        const uint64_t pc = state.is_in_barrier != 0 ? stack_.word(frame.fp + 8) : by_lr(frame).pc;
        return follow(frame, raised({pc, registers_[state.sender_sp], own_fp}), caller);
    }
    // The entry of Math.sin keeps its return address in a register that the call leaves alone, and jumps
    // there.
    const Exits& exits = run_ahead(frame, steps_out_of_interpreter);
    const std::array candidates{
        raised(returning(exits.at_return)), raised(leaving(exits.after_indirect_jump)),
        raised(returning(exits.after_indirect_jump)), raised(leaving(exits.after_tail_jump)),
        state.phase == entering ? by_lr(frame) : Cursor{}};
    if (guess_any(frame, candidates, caller)) {
        return Step::found;
    }
    // A callee that uses that register has saved it near the top of its frame. Only the interpreter calls
    // these entries, and any of its return addresses leads to the same frame.
    constexpr uint64_t longest_saved_area = 256;
    for (uint64_t depth = 8; state.phase == entering && depth <= longest_saved_area; depth += 8) {
        const uint64_t saved = stack_.word(frame.sp - depth);
        const unwind::AddressInfo* code = code_map_.at_return(without_signature(saved));
        if (code != nullptr && code->is_return_entry) {
            return follow(frame, {.pc = saved, .sp = frame.sp, .fp = frame.fp, .is_from_register = true},
                          caller);
        }
    }
    return Step::lost;
}

std::optional<JvmFrameId> Walker::interpreted_frame(const Cursor& frame) {
    const InterpreterState state = state_of(frame);
    if (state.phase == running || state.phase == linking) {
        return method_in_frame(frame, state.is_in_barrier != 0 ? stack_.word(frame.fp) : frame.fp,
                               registers_[x22]);
    }
    const bool has_method =
        state.phase == entering && frame.is_interrupted() && code_map_.method_at(registers_[x12]);
    return has_method ? std::optional{code_map_.interpreted(registers_[x12], 0, false)} : std::nullopt;
}

}  // namespace perf_java::arm64
