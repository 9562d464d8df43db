// The rules for native code, which has unwind tables in .eh_frame, except in the vdso, in a PLT and in musl.
//
// A function that calls another keeps a frame record: its caller's fp and its return address, with fp
// pointing at the pair. GCC puts that at the bottom of the frame, so it tells nothing of the caller's sp.

#include <sys/auxv.h>

#include <bit>
#include <functional>

#include "stacks/unwind/arm64/walker.h"

namespace perf_java::arm64 {
namespace {

using hotspot::BlobKind;
using unwind::NativeRule;

/// The numbers of system calls, from Linux's asm-generic/unistd.h.
constexpr int64_t exit_call = 93;
constexpr int64_t sigreturn_call = 139;
constexpr uint64_t clone_call = 220;
constexpr uint64_t clone3_call = 435;
constexpr uint32_t system_call = 0xd4000001;  // svc #0

bool makes_system_call(const hotspot::CodeBlob& code, uint64_t address, int64_t number) {
    return instruction_at(code, address) == Instruction{Operation::assign, x8, no_register, number} &&
           word_at(code, address + 4) == system_call;
}

}  // namespace

std::optional<Registers> registers_from_perf(uint64_t mask, std::span<const uint64_t> values) {
    // The order of asm/perf_regs.h: x0 to x29, lr, sp, pc. With SVE the length of its vectors may follow.
    Registers registers;
    size_t next = 0;
    for (size_t bit = 0; bit <= registers.general.size() && next < values.size(); bit++) {
        (bit < registers.general.size() ? registers.general[bit] : registers.pc) =
            (mask >> bit & 1) != 0 ? values[next++] : 0;
    }
    registers.sp = registers.general[sp];
    registers.fp = registers.general[fp];
    return registers.pc != 0 && registers.sp != 0 ? std::optional{registers} : std::nullopt;
}

/// The kernel puts a process's first stack at the top, and AT_RANDOM points into it.
int address_bits() {
    return std::bit_width(getauxval(AT_RANDOM));
}

const Exits& Walker::run_ahead(const hotspot::CodeBlob& code, const Cursor& frame, int most_steps) {
    // The registers from x19 on outlive a call. The callees may have them in use, but a caller is checked.
    const size_t first = frame.is_interrupted() ? x0 : x19;
    const size_t end = frame.is_interrupted() ? sp : fp;
    Machine start{.pc = frame.pc};
    std::copy(registers_.begin() + first, registers_.begin() + end, start.registers.begin() + first);
    start.registers[sp] = frame.sp;
    start.registers[fp] = frame.fp;
    return run_.run(code, stack_, start, spend_steps(most_steps));
}

Walker::NativePlace Walker::place_of(const Cursor& frame) {
    constexpr uint64_t longest_epilogue = 10;
    const auto read_place = [&] {
        const hotspot::CodeBlob code =
            code_map_.native_code_around(frame.address().for_lookup(), 4 * longest_epilogue + 4);
        const auto is_at = [&](int64_t number) {
            return makes_system_call(code, frame.pc, number) ||
                   (frame.is_interrupted() && (makes_system_call(code, frame.pc - 4, number) ||
                                               makes_system_call(code, frame.pc - 8, number)));
        };
        if (is_at(sigreturn_call) || is_at(exit_call)) {
            return is_at(exit_call) ? NativePlace::thread_exit : NativePlace::signal_return;
        }
        if (word_at(code, frame.pc - 4) == system_call) {
            return NativePlace::after_system_call;
        }
        const bool is_leaving =
            instruction_at(code, frame.pc).operation == Operation::ret ||
            find_before(code, frame.pc, longest_epilogue, std::mem_fn(&Instruction::restores_link)) != 0;
        return frame.is_interrupted() && is_leaving ? NativePlace::epilogue : NativePlace::ordinary;
    };
    if (frame.code->memo == 0) {
        frame.code->memo = uint8_t(read_place());
    }
    return NativePlace{frame.code->memo};
}

/// The caller, if the next few instructions return or go on into another function.
Cursor Walker::by_way_out(const Cursor& frame) {
    constexpr int most_steps = 12;
    constexpr uint64_t longest_function = 4096;
    const hotspot::CodeBlob code = code_map_.native_code_near(frame.pc);
    const Exits& exits = run_ahead(code, frame, most_steps);
    const std::optional<Machine>& jump = after_jump(exits);
    if (exits.at_return || !jump) {
        return returning(exits.at_return);
    }
    // A jump may also be that of a switch, or lead to the function's cold part. lr is stale there, and so is
    // close by. The linker's own stubs jump through x16 or x17.
    const uint8_t through = instruction_at(code, jump->last_pc).reg;
    const uint64_t link = without_signature(jump->registers[lr]);
    const bool leaves =
        through == x16 || through == x17 ||
        find_before(code, jump->last_pc, most_steps, std::mem_fn(&Instruction::restores_link)) != 0 ||
        (exits.after_tail_jump && link - frame.pc + longest_function > 2 * longest_function);
    return leaves ? leaving(jump) : Cursor{};
}

/// It comes out of `clone` with a result of 0, and with its parent's lr and fp.
bool Walker::is_new_thread(const Cursor& frame) {
    if (!frame.is_interrupted() || registers_[x0] != 0 ||
        (registers_[x8] != clone_call && registers_[x8] != clone3_call)) {
        return false;
    }
    const hotspot::CodeBlob code = code_map_.native_code_around(frame.pc, 8);
    return word_at(code, frame.pc - 4) == system_call || word_at(code, frame.pc - 8) == system_call;
}

Step Walker::from_native(const Cursor& frame, Cursor& caller) {
    const NativeRule::Kind kind = frame.code->rule.kind;
    if (kind == NativeRule::Kind::root || is_new_thread(frame)) {
        return Step::root;
    }
    const Step result = kind == NativeRule::Kind::ordinary ? from_tables(frame, caller)
                        : kind == NativeRule::Kind::signal ? from_signal(frame, caller)
                                                           : from_bare_native(frame, caller);
    // Since Linux 5.8, no table says where a handler returns to.
    if (result == Step::found && caller.code->is_native() &&
        caller.code->rule.kind == NativeRule::Kind::unknown &&
        place_of(caller) == NativePlace::signal_return) {
        caller.code->rule.kind = NativeRule::Kind::signal;
    }
    return result;
}

Step Walker::from_tables(const Cursor& frame, Cursor& caller) {
    // Up to release 14 and for Android, clang's tables take no note of an epilogue.
    if (frame.is_interrupted() && place_of(frame) == NativePlace::epilogue) {
        if (const Cursor candidate = by_way_out(frame); candidate.pc != 0) {
            return follow(frame, candidate, caller);
        }
    }
    const NativeRule& rule = frame.code->rule;
    const auto value_of = [&](uint8_t reg) {
        return reg == sp                            ? frame.sp
               : reg == fp                          ? frame.fp
               : frame.is_interrupted() && reg < sp ? registers_[reg]
                                                    : 0;
    };
    const uint64_t base = value_of(rule.base_register);
    if (base == 0) {
        return from_bare_native(frame, caller);
    }
    Cursor candidate = by_rule(frame, base);
    if (rule.return_register) {
        candidate.pc = value_of(*rule.return_register);
        if (candidate.pc == 0) {
            return frame.is_interrupted() ? from_blocked_leaf(frame, candidate.sp, caller) : Step::lost;
        }
    } else if (candidate.sp + rule.return_offset < frame.sp) {  // The slot has just been popped.
        candidate.pc = value_of(lr);
    }
    return follow(frame, candidate, caller);
}

/// At sp is the kernel's `struct rt_sigframe`: a siginfo, and a ucontext that has x0 to x30, sp and pc.
Step Walker::from_signal(const Cursor& frame, Cursor& caller) {
    const uint64_t saved = frame.sp + 128 + 184;
    const uint64_t pc_slot = saved + 8 * registers_.size();
    if (!stack_.has_word(pc_slot)) {
        return Step::out_of_bytes;
    }
    for (size_t index = 0; index < registers_.size(); index++) {
        registers_[index] = stack_.word(saved + 8 * index);
    }
    const uint64_t pc = stack_.word(pc_slot);
    caller = {pc, registers_[sp], registers_[fp], code_map_.at({pc, CodeAddress::pc}), CodeAddress::pc};
    return caller.code != nullptr && caller.sp > frame.sp ? Step::found : Step::lost;
}

/// The caller's sp follows from where its own record is, if its tables or its size say how far apart they
/// lie.
Cursor Walker::by_record(uint64_t record) {
    Cursor candidate = by_fp(record);
    const unwind::AddressInfo* code = code_map_.at_return(without_signature(candidate.pc));
    uint64_t caller_sp = 0;
    if (code != nullptr && code->kind == BlobKind::native_method) {
        caller_sp = candidate.fp + 16 - code->frame_bytes;
    } else if (code != nullptr && code->rule.base_register == sp &&
               code->rule.saved_fp == NativeRule::SavedFp::by_caller_sp) {
        caller_sp = candidate.fp - code->rule.fp_offset - code->rule.offset;
    }
    candidate.sp = caller_sp > candidate.sp && caller_sp <= candidate.fp ? caller_sp : candidate.sp;
    return candidate;
}

/// The kernel gives only the pc and sp of a blocked thread, and the function that makes a system call often
/// keeps its return address in lr. Its caller's record is then close by. The call before that record's return
/// address names the caller, and the caller's code shows where it calls the leaf.
Step Walker::from_blocked_leaf(const Cursor& frame, uint64_t caller_sp, Cursor& caller) {
    constexpr uint64_t longest_arguments = 128;
    const uint64_t leaf = code_map_.native_function_at(frame.pc).code_begin;
    for (uint64_t record = caller_sp; record <= caller_sp + longest_arguments; record += 16) {
        const uint64_t returns_to = without_signature(stack_.word(record + 8));
        if (stack_.word(record) <= record || code_map_.at_return(returns_to) == nullptr) {
            continue;
        }
        const Instruction call =
            instruction_at(code_map_.native_code_around(returns_to - 4, 4), returns_to - 4);
        const hotspot::CodeBlob function = call.operation == Operation::call
                                               ? code_map_.native_function_at(call.value)
                                               : hotspot::CodeBlob{};
        for (uint64_t at = call.value; function.code_begin == uint64_t(call.value) && function.contains(at);
             at += 4) {
            if (instruction_at(function, at) !=
                Instruction{Operation::call, no_register, no_register, int64_t(leaf)}) {
                continue;
            }
            if (code_map_.native_function_at(at).code_begin != function.code_begin) {
                break;
            }
            if (guess(frame, {at + 4, caller_sp, record}, caller)) {
                return Step::found;
            }
        }
    }
    // Through a PLT or a pointer, the leaf's caller stays unknown.
    if (stack_.word(caller_sp) > caller_sp && guess(frame, by_record(caller_sp), caller)) {
        caller.follows_gap = true;
        return Step::found;
    }
    return Step::lost;
}

Step Walker::from_bare_native(const Cursor& frame, Cursor& caller) {
    constexpr int most_steps = 1000;
    constexpr uint64_t longest_search = 16 << 10;
    // musl's threads end in the function that they began in, and the first record of a process is empty.
    if (const NativePlace place = place_of(frame);
        place == NativePlace::signal_return || place == NativePlace::thread_exit) {
        return place == NativePlace::thread_exit ? Step::root : from_signal(frame, caller);
    }
    const hotspot::CodeBlob code = code_map_.native_code_near(frame.address().for_lookup());
    const Cursor returns_to = returning(run_ahead(code, frame, most_steps).at_return);
    if (guess_any(frame, std::array{returns_to, frame.is_interrupted() ? by_way_out(frame) : Cursor{}},
                  caller)) {
        return Step::found;
    }
    if (frame.is_interrupted() && registers_[lr] == 0 && frame.fp == 0 &&
        from_blocked_leaf(frame, frame.sp, caller) == Step::found) {
        return Step::found;
    }
    // An fp that the code has left alone still points to the frame of the JNI call, which must not be
    // skipped.
    const bool has_record = frame.fp >= frame.sp && guess(frame, by_record(frame.fp), caller);
    const Cursor framed = caller;
    if (find_jni_call(frame, has_record ? frame.fp : frame.sp + longest_search, caller)) {
        return Step::found;
    }
    const unwind::AddressInfo* linked = code_map_.at_return(without_signature(by_lr(frame).pc));
    if (linked != nullptr && (!linked->is_native() || !has_record) && guess(frame, by_lr(frame), caller)) {
        return Step::found;
    }
    caller = framed;
    const bool is_first = stack_.has_word(frame.fp + 8) && by_fp(frame.fp).pc == 0 && by_fp(frame.fp).fp == 0;
    return has_record ? Step::found : is_first ? Step::root : Step::lost;
}

/// Looks up to `end` for a return address into a native method. Its fp has been saved beside that, or not
/// been touched.
bool Walker::find_jni_call(const Cursor& frame, uint64_t end, Cursor& caller) {
    for (uint64_t slot = frame.sp; slot < end && stack_.has_word(slot) && effort_left_ > 0; slot += 8) {
        const uint64_t pc = without_signature(stack_.word(slot));
        const unwind::AddressInfo* code = code_map_.at_return(pc);
        if (code == nullptr ||
            (code->kind != BlobKind::native_method && code->kind != BlobKind::interpreter)) {
            continue;
        }
        for (const uint64_t own_fp : {stack_.word(slot - 8), frame.fp}) {
            const bool is_wrapper = code->kind == BlobKind::native_method;
            const auto method = is_wrapper || own_fp <= slot
                                    ? nullptr
                                    : code_map_.method_at(stack_.word(own_fp - unwind::method_slot));
            const uint64_t own_sp = is_wrapper ? own_fp + 16 - code->frame_bytes : slot + 8;
            if ((is_wrapper || (method && method->bytecode_count == 0)) && own_sp > slot &&
                stack_.has_word(own_sp) && guess(frame, {pc, own_sp, own_fp}, caller)) {
                caller.follows_gap = true;
                return true;
            }
        }
    }
    return false;
}

}  // namespace perf_java::arm64
