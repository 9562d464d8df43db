#pragma once

#include <cstdint>

#include "stacks/unwind/arch.h"
#include "stacks/unwind/code_map.h"
#include "stacks/unwind/stack_memory.h"
#include "stacks/unwind/x86/run_ahead.h"

namespace perf_java::x86 {

/// Slots of an interpreted frame, in bytes below its rbp.
constexpr uint64_t sender_sp_slot = 8;
constexpr uint64_t method_slot = 24;

/// One physical frame.
struct Cursor {
    uint64_t pc = 0;
    uint64_t sp = 0;
    uint64_t fp = 0;
    unwind::Site* site = nullptr;
    /// It was interrupted, by the sample or by a signal, so `pc` may be anywhere and all registers are known.
    bool is_leaf = false;
    /// It was reached from native code or a stub, which compiled code may call with its sp moved.
    bool has_called_out = false;
    /// A virtual thread's oldest frame on the stack has returned here, to the stub that fetches the next.
    bool is_barrier = false;
};

enum class Step : uint8_t { found, root, out_of_bytes, lost };

/// Where in the life of its frame the interpreter was interrupted.
enum class InterpreterPhase : uint8_t { before_frame, pushing_return, saving_fp, in_frame, after_frame };

/// Finds a frame's caller.
///
/// A frame that has called Java code has a known shape. Any other is worked out by running its code ahead,
/// with guesses behind that. Stacks are littered with stale return addresses, so such a caller counts only if
/// it is of a kind that can make this call and the next three frames hold too.
class FrameRules {
public:
    explicit FrameRules(unwind::Sites& sites) : sites_{sites} {}

    void begin(const Registers& registers, const unwind::StackBytes& stack);
    Step step(const Cursor& frame, Cursor& caller);

    /// Of the newest leaf.
    uint64_t leaf_register(Register reg) const { return registers_[reg]; }
    InterpreterPhase phase_of(const Cursor& frame);
    /// Whether this frame of the call stub is the thread's first call of Java code.
    bool is_first_entry(const Cursor& frame) const;

private:
    Step from_native(const Cursor& frame, Cursor& caller);
    Step from_native_without_fp(const Cursor& frame, Cursor& caller);
    Step from_signal(const Cursor& frame, Cursor& caller);
    Step from_bare_native(const Cursor& frame, Cursor& caller);
    Step from_compiled(const Cursor& frame, Cursor& caller);
    Step from_interpreter(const Cursor& frame, Cursor& caller);
    Step from_adapter(const Cursor& frame, Cursor& caller);
    Step from_stub(const Cursor& frame, Cursor& caller);
    Step from_barrier(const Cursor& frame, Cursor& caller);

    /// Callers by the usual shapes of a frame. They are not checked yet.
    Cursor above(uint64_t return_slot, uint64_t fp) const {
        return {stack_.word(return_slot), return_slot + 8, fp};
    }
    Cursor by_fp(uint64_t fp) const { return above(fp + 8, stack_.word(fp)); }
    Cursor by_size(uint64_t sp, uint64_t size) const { return by_fp(sp + size - 16); }
    Cursor returning(const Machine& machine) const;
    const Exits& run_ahead(const Cursor& frame, int most_steps);

    /// Takes `candidate` as the caller if it can be one.
    Step follow(const Cursor& frame, const Cursor& candidate, Cursor& caller);
    /// The same if the frames above it hold too.
    bool guess(const Cursor& frame, const Cursor& candidate, Cursor& caller);
    bool can_call(const Cursor& caller, const Cursor& frame, bool is_guess) const;

    unwind::Sites& sites_;
    unwind::StackBytes stack_;
    std::array<uint64_t, no_register + 1> registers_{};
    RunAhead run_;
    /// What is left of this walk's allowance for guesses, and how deep they are nested.
    int effort_left_ = 0;
    int guess_depth_ = 0;
};

/// The bytes of a frame's blob before its pc.
inline std::string_view code_before(const Cursor& frame) {
    return std::string_view{frame.site->blob->code}.substr(0, frame.pc - frame.site->blob->code_begin);
}

}  // namespace perf_java::x86
