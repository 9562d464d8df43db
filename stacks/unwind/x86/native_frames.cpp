// The rules for native code, which has unwind tables in .eh_frame or else, with luck, a frame pointer.

#include <algorithm>

#include "stacks/unwind/x86/walker.h"

namespace perf_java::x86 {

using hotspot::BlobKind;
using unwind::NativeRule;

std::optional<Registers> registers_from_perf(uint64_t mask, std::span<const uint64_t> values) {
    // The order of asm/perf_regs.h: ax bx cx dx si di bp sp ip flags, six segment registers, r8 to r15.
    constexpr std::array<uint8_t, 8> first_eight{rax, rbx, rcx, rdx, rsi, rdi, rbp, rsp};
    Registers registers;
    size_t next = 0;
    for (size_t bit = 0; bit < 24 && next < values.size(); bit++) {
        const uint64_t value = (mask >> bit & 1) != 0 ? values[next++] : 0;
        if (bit == 8) {
            registers.pc = value;
        } else if (bit < 8 || bit >= 16) {
            registers.general[bit < 8 ? first_eight[bit] : bit - 8] = value;
        }
    }
    registers.sp = registers.general[rsp];
    registers.fp = registers.general[rbp];
    return registers.pc != 0 && registers.sp != 0 ? std::optional{registers} : std::nullopt;
}

const Exits& Walker::run_ahead(const hotspot::CodeBlob& code, const Cursor& frame, int most_steps) {
    Machine start{.pc = frame.pc};
    if (frame.is_interrupted()) {
        std::copy_n(registers_.begin(), no_register, start.registers.begin());
    }
    start.registers[rsp] = frame.sp;
    start.registers[rbp] = frame.fp;
    return run_.run(code, stack_, start, spend_steps(most_steps));
}

Cursor Walker::returning(const Machine& machine) const {
    return {run_.word(machine, machine.sp()), machine.sp() + 8, machine.fp()};
}

Step Walker::from_native(const Cursor& frame, Cursor& caller) {
    const NativeRule& rule = frame.code->rule;
    if (rule.kind != NativeRule::Kind::ordinary) {
        return rule.kind == NativeRule::Kind::root     ? Step::root
               : rule.kind == NativeRule::Kind::signal ? from_signal(frame, caller)
                                                       : from_bare_native(frame, caller);
    }
    constexpr std::array<uint8_t, 8> by_dwarf_number{rax, rdx, rcx, rbx, rsi, rdi, rbp, rsp};
    const uint8_t base = rule.base_register < 8 ? by_dwarf_number[rule.base_register] : rule.base_register;
    if (rule.return_register ||
        (base != rsp && base != rbp && (!frame.is_interrupted() || base >= no_register))) {
        return from_bare_native(frame, caller);
    }
    if (base == rbp && frame.fp == 0 && guess_depth_ == 0) {
        return from_native_without_fp(frame, caller);
    }
    return follow(frame,
                  by_rule(frame, base == rsp   ? frame.sp
                                 : base == rbp ? frame.fp
                                               : registers_[base]),
                  caller);
}

/// The kernel gives only the pc and sp of a blocked thread. Running the function from its start up to the pc
/// shows how far above sp it has put rbp.
Step Walker::from_native_without_fp(const Cursor& frame, Cursor& caller) {
    constexpr int most_steps = 4000;
    // A larger frame may be made by a loop that probes each page, and a run takes no loop twice.
    constexpr uint64_t page_bytes = 4096;
    const hotspot::CodeBlob function = code_map_.native_function_at(frame.pc - 1);
    Machine start{.pc = function.code_begin};
    start.registers[rsp] = frame.sp;
    const Exits& exits = run_.run(function, {}, start, spend_steps(most_steps), frame.pc);
    const bool is_known = exits.at_goal && !exits.may_have_lost_sp;
    const uint64_t distance = is_known ? exits.at_goal->fp() - exits.at_goal->sp() : page_bytes;
    return distance < page_bytes && guess(frame, by_fp(frame.sp + distance), caller) ? Step::found
                                                                                     : Step::lost;
}

Step Walker::from_signal(const Cursor& frame, Cursor& caller) {
    // The kernel's `struct ucontext` at sp has its `struct sigcontext` from byte 40 on, with these and then
    // rip.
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
    caller = {pc, registers_[rsp], registers_[rbp], code_map_.at({pc, CodeAddress::pc}), CodeAddress::pc};
    return caller.code != nullptr && caller.sp > frame.sp ? Step::found : Step::lost;
}

/// `mov rax, 15; syscall`. musl has no tables for it, and glibc's end before the pc of a thread that is in
/// that call.
static bool returns_from_signal(const hotspot::CodeBlob& function, uint64_t pc) {
    constexpr std::string_view sigreturn{"\x48\xc7\xc0\x0f\0\0\0\x0f\x05", 9};
    return std::ranges::any_of(std::array<uint64_t, 3>{0, 7, 9}, [&](uint64_t done) {
        return function.contains(pc - done) &&
               std::string_view{function.code}.substr(pc - done - function.code_begin).starts_with(sigreturn);
    });
}

/// Native code without unwind tables may have a frame pointer. Failing that, the JNI call can still be found.
Step Walker::from_bare_native(const Cursor& frame, Cursor& caller) {
    constexpr int most_steps = 200;
    constexpr uint64_t longest_search = 16 << 10;
    constexpr uint64_t longest_interpreted_frame = 512;
    const hotspot::CodeBlob function = code_map_.native_function_at(frame.address().for_lookup());
    if (returns_from_signal(function, frame.pc)) {
        return from_signal(frame, caller);
    }
    if (frame.is_interrupted() && guess(frame, above(frame.sp, frame.fp), caller)) {
        return Step::found;
    }
    if (function.contains(frame.pc)) {
        if (const Exits& exits = run_ahead(function, frame, most_steps);
            exits.at_return && guess(frame, returning(*exits.at_return), caller)) {
            return Step::found;
        }
    }
    // An rbp that the code has left alone still points to the frame of the JNI call, which must not be
    // skipped.
    const bool has_frame = guess(frame, by_fp(frame.fp), caller);
    const Cursor framed = caller;
    const uint64_t end = has_frame ? frame.fp : frame.sp + longest_search;
    for (uint64_t slot = frame.sp; slot < end && stack_.has_word(slot) && effort_left_ > 0; slot += 8) {
        const unwind::AddressInfo* info = code_map_.at_return(stack_.word(slot));
        if (info == nullptr || info->is_native()) {
            continue;
        }
        // A compiled JNI wrapper keeps a frame pointer (SharedRuntime::generate_native_wrapper).
        if (info->kind == BlobKind::native_method &&
            guess(frame, above(slot, slot + info->frame_bytes - 8), caller)) {
            caller.follows_gap = true;
            return Step::found;
        }
        for (uint64_t fp = slot + 8 + method_slot;
             info->kind == BlobKind::interpreter && fp < slot + longest_interpreted_frame; fp += 8) {
            const bool may_be_frame = stack_.word(fp - sender_sp_slot) - fp < longest_interpreted_frame;
            const auto method = may_be_frame ? code_map_.method_at(stack_.word(fp - method_slot)) : nullptr;
            if (method && method->bytecode_count == 0 && guess(frame, above(slot, fp), caller)) {
                caller.follows_gap = true;
                return Step::found;
            }
        }
    }
    caller = framed;
    return has_frame ? Step::found : is_outermost(frame) ? Step::root : Step::lost;
}

/// A thread's first code may have no tables to say so. `_start` halts after its call. A new thread comes out
/// of `clone` with 0 in rax, and clears rbp a few instructions on, as the ABI asks of the outermost frame.
bool Walker::is_outermost(const Cursor& frame) const {
    const hotspot::CodeBlob function = code_map_.native_function_at(frame.pc - 1);
    const uint64_t offset = std::min(frame.pc - function.code_begin, function.code.size());
    const std::string_view next = std::string_view{function.code}.substr(offset, 12);
    return frame.is_interrupted() ? registers_[rax] == 0 && next.starts_with("\x48\x85\xc0") &&
                                        next.find("\x31\xed") != next.npos
                                  : next.starts_with('\xf4');
}

}  // namespace perf_java::x86
