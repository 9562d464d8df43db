#pragma once

#include <cstdint>

#include "stacks/unwind/walker.h"
#include "stacks/unwind/x86/run_ahead.h"

namespace perf_java::x86 {

using unwind::Cursor;
using unwind::Step;

/// Slots in bytes below rbp, from HotSpot's cpu/x86/frame_x86.hpp: interpreter_frame_sender_sp_offset,
/// interpreter_frame_method_offset, interpreter_frame_locals_offset and entry_frame_call_wrapper_offset.
constexpr uint64_t sender_sp_slot = 8;
constexpr uint64_t method_slot = 24;
constexpr uint64_t locals_slot = 56;
constexpr uint64_t call_wrapper_slot = 48;

std::optional<Registers> registers_from_perf(uint64_t mask, std::span<const uint64_t> values);

/// Where in the life of its frame the interpreter was interrupted.
enum class InterpreterPhase : uint8_t { before_frame, pushing_return, saving_fp, in_frame, after_frame };

/// The rules of x86-64: one for each kind of code, each of which finds a frame's caller.
class Walker final : public unwind::Walker {
public:
    using unwind::Walker::Walker;

private:
    Step step(const Cursor& frame, Cursor& caller) override;
    std::optional<JvmFrameId> interpreted_frame(const Cursor& frame) override;
    uint64_t call_wrapper(const Cursor& frame) const override {
        return stack_.word(frame.fp - call_wrapper_slot);
    }
    bool follows_call(const Cursor& frame) const override { return ends_with_call(frame.code_before()); }

    bool walk_chunk(std::string_view chunk, std::vector<UnwoundFrame>& frames) override;
    /// `syscall` leaves its return address in rcx.
    bool is_in_system_call(const Registers& registers) const override {
        return registers.general[rcx] == registers.pc;
    }

    InterpreterPhase phase_of(const Cursor& frame);
    Step from_native(const Cursor& frame, Cursor& caller);
    Step from_native_without_fp(const Cursor& frame, Cursor& caller);
    Step from_signal(const Cursor& frame, Cursor& caller);
    Step from_bare_native(const Cursor& frame, Cursor& caller);
    bool is_outermost(const Cursor& frame) const;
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
    const Exits& run_ahead(const hotspot::CodeBlob& code, const Cursor& frame, int most_steps);
    const Exits& run_ahead(const Cursor& frame, int most_steps) {
        return run_ahead(*frame.code->blob, frame, most_steps);
    }

    RunAhead run_;
};

}  // namespace perf_java::x86
