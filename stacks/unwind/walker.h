#pragma once

#include "stacks/unwind/arch.h"
#include "stacks/unwind/code_map.h"
#include "stacks/unwind/stack_memory.h"

namespace perf_java::unwind {

/// One physical frame.
struct Cursor {
    uint64_t pc = 0;
    uint64_t sp = 0;
    uint64_t fp = 0;
    AddressInfo* code = nullptr;
    /// In a frame that was interrupted, `pc` may be anywhere and all registers are known.
    CodeAddress::Kind pc_kind = CodeAddress::return_address;
    /// It was reached from native code or a stub, which compiled code may call with its sp moved.
    bool has_called_out = false;
    /// A virtual thread's oldest frame on the stack has returned here, to the stub that fetches the next.
    bool is_barrier = false;
    /// It was found by a search, which may have passed over native frames.
    bool follows_gap = false;
    /// For a candidate: its pc was in a register, even if its callee has made a call.
    bool is_from_register = false;

    CodeAddress address() const { return {pc, pc_kind}; }
    bool is_interrupted() const { return address().is_pc(); }
    /// The bytes of its blob before its pc.
    std::string_view code_before() const {
        return std::string_view{code->blob->code}.substr(0, pc - code->blob->code_begin);
    }
};

enum class Step : uint8_t { found, root, out_of_bytes, lost };

/// An interpreted frame's slots, in bytes below its frame pointer: interpreter_frame_sender_sp_offset and
/// interpreter_frame_method_offset in HotSpot's cpu/*/frame_*.hpp.
constexpr uint64_t sender_sp_slot = 8;
constexpr uint64_t method_slot = 24;

/// What the shared rules need to know of a processor.
struct Conventions {
    /// entry_frame_call_wrapper_offset and interpreter_frame_bcp_offset, in bytes below the frame pointer.
    uint64_t call_wrapper_slot = 0;
    uint64_t bytecode_slot = 0;
    /// The bits of a return address that are not a signature.
    uint64_t address_mask = ~uint64_t{0};
};

/// From registers, stack bytes and code to frames, with no other input. A subclass has one processor's rules.
///
/// A frame that has called Java code has a known shape, so its caller is followed. For any other, the rules
/// work out or guess some candidates. Stacks are littered with stale return addresses, so such a caller
/// counts only if it is of a kind that can make this call, and the next three frames confirm it.
class Walker {
public:
    Walker(CodeMap& code, const Conventions& conventions) : code_map_{code}, conventions_{conventions} {}
    virtual ~Walker() = default;

    /// Appends to `stack`. From a return address, only sp and fp need be known. Ends in bounded time whatever
    /// the bytes hold.
    void walk(const Registers& registers, CodeAddress::Kind pc_kind, const StackMemory& memory,
              UnwoundStack& stack);

    /// Appends the frames of a virtual thread's chunks, with a mark at the end unless they reach its first.
    void walk_chunks(std::span<const std::string> chunks, UnwoundStack& stack);

protected:
    /// One rule for each kind of code. Each finds a frame's caller.
    virtual Step from_native(const Cursor& frame, Cursor& caller) = 0;
    virtual Step from_compiled(const Cursor& frame, Cursor& caller) = 0;
    virtual Step from_interpreter(const Cursor& frame, Cursor& caller) = 0;
    virtual Step from_dispatch(const Cursor& frame, Cursor& caller) = 0;
    virtual Step from_adapter(const Cursor& frame, Cursor& caller) = 0;
    virtual Step from_stub(const Cursor& frame, Cursor& caller) = 0;
    /// Nothing in the few instructions of the interpreter where the method is nowhere. Those go to the
    /// caller.
    virtual std::optional<JvmFrameId> interpreted_frame(const Cursor& frame) = 0;
    /// Whether `callee` may return to this place.
    virtual bool follows_call(const Cursor& frame, const Cursor& callee) const = 0;
    virtual bool is_in_system_call(const Cursor& leaf, const Registers& registers) = 0;

    /// Whether it is in Continuation.run, the one method that calls enterSpecial.
    bool runs_continuation(const Cursor& frame);
    /// The method of the interpreted frame at `fp`. `in_register` is the interpreter's bytecode pointer.
    std::optional<JvmFrameId> method_in_frame(const Cursor& frame, uint64_t fp, uint64_t in_register);
    uint64_t without_signature(uint64_t return_address) const {
        return return_address & conventions_.address_mask;
    }

    /// Callers by the usual shapes of a frame. They are not checked yet.
    Cursor above(uint64_t return_slot, uint64_t fp) const {
        return {stack_.word(return_slot), return_slot + 8, fp};
    }
    Cursor by_fp(uint64_t fp) const { return above(fp + 8, stack_.word(fp)); }
    Cursor by_size(uint64_t sp, uint64_t size) const { return by_fp(sp + size - 16); }
    /// By a native frame's row of the unwind tables. `base` is the value of the register that it names.
    Cursor by_rule(const Cursor& frame, uint64_t base) const;

    /// Takes `candidate` as the caller if it can be one.
    Step follow(const Cursor& frame, const Cursor& candidate, Cursor& caller);
    /// The same if the frames above it confirm it.
    bool guess(const Cursor& frame, const Cursor& candidate, Cursor& caller);
    /// The same for the first of several. One without a pc is passed over.
    bool guess_any(const Cursor& frame, std::span<const Cursor> candidates, Cursor& caller) {
        return std::ranges::any_of(
            candidates, [&](const Cursor& one) { return one.pc != 0 && guess(frame, one, caller); });
    }
    /// How many of the instructions that a rule wants to follow it may.
    int spend_steps(int wanted) { return (effort_left_ -= wanted / 100) > 0 ? wanted : 0; }

    CodeMap& code_map_;
    StackMemory stack_;
    /// Of the newest frame that was interrupted.
    decltype(Registers::general) registers_{};
    /// What is left of this walk's allowance for guesses, and how deep they are nested.
    int effort_left_ = 0;
    int guess_depth_ = 0;

private:
    Step step(const Cursor& frame, Cursor& caller);
    Step from_barrier(const Cursor& frame, Cursor& caller);
    /// Appends the frames of one chunk. False unless all are sound and end where the chunk does.
    bool walk_chunk(std::string_view chunk, std::vector<UnwoundFrame>& frames);
    /// It is the seventh word on JDK 8, whatever the processor.
    uint64_t bytecode_slot() const {
        return code_map_.facts().frames_have_mirror ? conventions_.bytecode_slot : 56;
    }
    bool can_call(const Cursor& caller, const Cursor& frame, bool is_guess) const;
    void add_frames(const Cursor& frame, UnwoundStack& stack);
    bool is_first_entry(const Cursor& frame) const;
    void add_frozen_frames(const Cursor& barrier, UnwoundStack& stack);
    void find_virtual_frames(const Cursor& caller, UnwoundStack& stack) const;
    bool is_method(const UnwoundFrame& frame, std::string_view holder, std::string_view name) const;

    Conventions conventions_;
};

}  // namespace perf_java::unwind
