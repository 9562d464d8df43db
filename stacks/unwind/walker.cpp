#include "stacks/unwind/walker.h"

#include <algorithm>

#include "os/text.h"

namespace perf_java::unwind {
namespace {

using hotspot::BlobKind;

/// Twice what the longest snapshot of the smallest frames makes.
constexpr size_t most_frames = 131'072;
/// In guesses, each of which also stands for a hundred instructions run ahead.
constexpr int effort_per_walk = 4000;
constexpr int frames_to_confirm = 3;
constexpr int deepest_guess = 3;

/// A stub may be entered by a jump from Java code, and then returns as Java code does.
bool runs_as_java(const Cursor& frame) {
    return !frame.code->is_native() && frame.code->kind != BlobKind::stub &&
           frame.code->kind != BlobKind::stub_group;
}

/// For the newest frame that is not native. Any other way out of Java code is the JVM's own business, such as
/// a safepoint. A native or synchronized method that is interpreted leaves from its entry.
bool may_block_by_choice(const Cursor& frame) {
    const hotspot::CodeBlob& blob = *frame.code->blob;
    const hotspot::BlobPart* part = blob.kind == BlobKind::interpreter ? blob.part_at(frame.pc) : nullptr;
    const std::string_view name = part != nullptr ? part->name : blob.name;
    return blob.kind == BlobKind::native_method || contains(name, "monitor") ||
           contains(name, "nep_invoker") || contains(name, "kind = native") ||
           contains(name, "_synchronized");
}

/// These push empty interpreted frames, whose slots hold whatever lay there, and then call the JVM to fill
/// them (Deoptimization::unpack_frames in runtime/deoptimization.cpp).
bool pushes_empty_frames(const AddressInfo& code) {
    return code.kind == BlobKind::stub &&
           (code.blob->name == "DeoptimizationBlob" || code.blob->name == "UncommonTrapBlob");
}

}  // namespace

void Walker::walk(const Registers& registers, CodeAddress::Kind pc_kind, const StackMemory& memory,
                  UnwoundStack& stack) {
    Cursor frame{registers.pc, registers.sp, registers.fp, code_map_.at({registers.pc, pc_kind}), pc_kind};
    frame.has_called_out = !frame.is_interrupted();
    if (frame.code == nullptr) {
        stack.frames.push_back({frame.address()});
        return;
    }
    // The kernel gives only two registers of a thread that is blocked.
    const bool is_sampled = registers.general != decltype(registers.general){};
    const Cursor leaf = frame;
    stack_ = memory;
    registers_ = registers.general;
    effort_left_ = effort_per_walk;
    Step result = Step::found;
    bool has_all_java_frames = false;
    bool has_left_native_code = false;
    bool may_be_empty = false;
    uint64_t fetched = frame.sp;
    while (result == Step::found && stack.frames.size() < most_frames) {
        // Each frame's place follows from the one before, so the processor cannot fetch ahead by itself.
        for (fetched = std::max(fetched, frame.sp); fetched - frame.sp < 1024 && stack_.prefetch(fetched);) {
            fetched += 64;
        }
        if (!frame.code->is_native() && !std::exchange(has_left_native_code, true)) {
            stack.is_in_own_call =
                (!is_sampled || is_in_system_call(leaf, registers)) && may_block_by_choice(frame);
        }
        if (may_be_empty && frame.code->is_deopt_entry) {
            stack.frames.push_back({frame.address(), code_map_.unknown_interpreted()});
        } else {
            add_frames(frame, stack);
            may_be_empty = pushes_empty_frames(*frame.code);
        }
        if (frame.code->kind == BlobKind::stub_group && frame.pc == code_map_.facts().call_stub_return) {
            has_all_java_frames = is_first_entry(frame);
        }
        Cursor caller;
        result = step(frame, caller);
        if (result == Step::found && (frame.is_barrier || frame.code->kind == BlobKind::native_method)) {
            find_virtual_frames(caller, stack);
        }
        frame = caller;
    }
    // Other libraries use continuations too.
    const auto runs_virtual_thread = [&](const UnwoundFrame& one) {
        return is_method(one, "Ljava/lang/VirtualThread;", "runContinuation");
    };
    if (stack.virtual_frames != 0 &&
        std::ranges::none_of(std::span{stack.frames}.subspan(stack.virtual_frames), runs_virtual_thread)) {
        stack.virtual_frames = 0;
    }
    // A C library without unwind tables, such as musl, hides the last step or two.
    stack.reached_root = result == Step::root || (result == Step::lost && has_all_java_frames);
    stack.ran_out_of_bytes = result == Step::out_of_bytes;
}

Step Walker::step(const Cursor& frame, Cursor& caller) {
    if (frame.code->is_native()) {
        return from_native(frame, caller);
    }
    switch (frame.code->kind) {
        case BlobKind::method:
        case BlobKind::native_method:
            return from_compiled(frame, caller);
        case BlobKind::interpreter:
            return from_interpreter(frame, caller);
        case BlobKind::dispatch:
            return from_dispatch(frame, caller);
        case BlobKind::adapter:
            return from_adapter(frame, caller);
        default:
            if (frame.pc == code_map_.facts().call_stub_return) {
                return follow(frame, by_fp(frame.fp), caller);
            }
            return frame.is_barrier ? from_barrier(frame, caller) : from_stub(frame, caller);
    }
}

Cursor Walker::by_rule(const Cursor& frame, uint64_t base) const {
    const NativeRule& rule = frame.code->rule;
    const uint64_t sp =
        rule.is_indirect ? stack_.word(base + rule.offset) + rule.offset_after : base + rule.offset;
    uint64_t fp = frame.fp;
    if (rule.saved_fp != NativeRule::SavedFp::unchanged) {
        // In an epilogue the tables still name the slot that has just been popped.
        const uint64_t slot = (rule.saved_fp == NativeRule::SavedFp::by_fp ? frame.fp : sp) + rule.fp_offset;
        fp = slot < frame.sp ? frame.fp : stack_.word(slot);
    }
    return {stack_.word(sp + rule.return_offset), sp, fp};
}

std::optional<JvmFrameId> Walker::method_in_frame(const Cursor& frame, uint64_t fp, uint64_t in_register) {
    if (!stack_.has_word(fp - method_slot)) {
        return std::nullopt;
    }
    const uint64_t slot = fp - bytecode_slot();
    uint64_t bytecode = slot >= frame.sp ? stack_.word(slot) : 0;
    // The slot is only as new as the last call. The register has the pointer itself, except around calls, so
    // it counts if it is within a method's length of the slot's.
    if (frame.is_interrupted() && bytecode != 0 && in_register - bytecode + UINT16_MAX <= 2 * UINT16_MAX) {
        bytecode = in_register;
    }
    return code_map_.interpreted(stack_.word(fp - method_slot), bytecode, !frame.is_interrupted());
}

void Walker::add_frames(const Cursor& frame, UnwoundStack& stack) {
    if (frame.follows_gap) {
        stack.frames.push_back({{}, code_map_.label(native_gap_frame_name)});
    }
    if (frame.code->kind == BlobKind::interpreter) {
        if (const std::optional<JvmFrameId> id = interpreted_frame(frame)) {
            stack.frames.push_back({frame.address(), *id});
        }
    } else if (frame.is_barrier) {
        add_frozen_frames(frame, stack);
    } else if (frame.code->rule.kind == NativeRule::Kind::signal) {
        // A handler returns to the first byte of this function, which no call precedes.
        stack.frames.push_back({{frame.pc, CodeAddress::pc}});
    } else {
        for (const JvmFrameId id : code_map_.frames_at(*frame.code, frame.address())) {
            stack.frames.push_back({frame.address(), id});
        }
    }
}

/// Whether this call of Java code is the thread's first: its JavaCallWrapper has no earlier Java frame's sp
/// (JavaCallWrapper::is_first_frame in HotSpot's runtime/javaCalls.hpp).
bool Walker::is_first_entry(const Cursor& frame) const {
    const uint64_t offset = code_map_.facts().earlier_sp_offset;
    const uint64_t earlier_sp = stack_.word(frame.fp - conventions_.call_wrapper_slot) + offset;
    return offset != 0 && earlier_sp > frame.fp && stack_.has_word(earlier_sp) &&
           stack_.word(earlier_sp) == 0;
}

bool Walker::can_call(const Cursor& caller, const Cursor& frame, bool is_guess) const {
    const AddressInfo& code = *caller.code;
    const bool from_java = runs_as_java(frame);
    if (code.is_native()) {
        return !from_java;
    }
    switch (code.kind) {
        case BlobKind::method:
            return code.has_record || (!from_java && follows_call(caller, frame));
        case BlobKind::interpreter:
            return !is_guess || code.is_return_entry || (!from_java && follows_call(caller, frame));
        case BlobKind::dispatch:
            return false;
        default:
            return !is_guess || caller.is_barrier || follows_call(caller, frame);
    }
}

Step Walker::follow(const Cursor& frame, const Cursor& candidate, Cursor& caller) {
    if (candidate.pc == 0) {
        return stack_.ends_before(candidate.sp - 8) ? Step::out_of_bytes : Step::lost;
    }
    const bool may_take_no_room =
        frame.is_interrupted() || (candidate.is_from_register && candidate.pc != frame.pc);
    if (candidate.sp < frame.sp + (may_take_no_room ? 0 : 8) || candidate.sp % 8 != 0) {
        return Step::lost;
    }
    const uint64_t pc = without_signature(candidate.pc);
    caller = {pc, candidate.sp, candidate.fp, code_map_.at_return(pc)};
    // Deoptimisation has replaced the return address, and kept it in the frame (get_original_pc in
    // HotSpot's code/nmethod.hpp).
    if (caller.code != nullptr && caller.code->is_deopt_handler) {
        const hotspot::CodeBlob& blob = *caller.code->blob;
        caller.pc = stack_.word(caller.sp + blob.original_pc_offset);
        caller.code = blob.contains(caller.pc) ? code_map_.at_return(caller.pc) : nullptr;
    }
    if (caller.code == nullptr) {
        return Step::lost;
    }
    caller.has_called_out = !runs_as_java(frame);
    caller.is_barrier = caller.code->kind == BlobKind::stub_group &&
                        caller.pc != code_map_.facts().call_stub_return && !frame.code->is_native() &&
                        !follows_call(caller, frame);
    return can_call(caller, frame, false) ? Step::found : Step::lost;
}

bool Walker::guess(const Cursor& frame, const Cursor& candidate, Cursor& caller) {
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

}  // namespace perf_java::unwind
