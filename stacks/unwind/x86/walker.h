#pragma once

#include <cstdint>

#include "stacks/unwind/walker.h"
#include "stacks/unwind/x86/run_ahead.h"

namespace perf_java::x86 {

using unwind::Cursor;
using unwind::method_slot;
using unwind::sender_sp_slot;
using unwind::Step;

std::optional<Registers> registers_from_perf(uint64_t mask, std::span<const uint64_t> values);

/// Where in the life of its frame the interpreter was interrupted.
enum class InterpreterPhase : uint8_t { before_frame, pushing_return, saving_fp, in_frame, after_frame };

/// The rules of x86-64.
class Walker final : public unwind::Walker {
public:
    explicit Walker(unwind::CodeMap& code)
        : unwind::Walker{code, {.call_wrapper_slot = 48, .bytecode_slot = 64}} {}

private:
    Step from_native(const Cursor& frame, Cursor& caller) override;
    Step from_compiled(const Cursor& frame, Cursor& caller) override;
    Step from_interpreter(const Cursor& frame, Cursor& caller) override;
    Step from_dispatch(const Cursor& frame, Cursor& caller) override {
        return follow(frame, above(frame.sp, frame.fp), caller);
    }
    Step from_adapter(const Cursor& frame, Cursor& caller) override;
    Step from_stub(const Cursor& frame, Cursor& caller) override;
    std::optional<JvmFrameId> interpreted_frame(const Cursor& frame) override;
    bool follows_call(const Cursor& frame, const Cursor& /*callee*/) const override {
        return ends_with_call(frame.code_before());
    }
    /// `syscall` leaves its return address in rcx.
    bool is_in_system_call(const Cursor& /*leaf*/, const Registers& registers) override {
        return registers.general[rcx] == registers.pc;
    }

    /// The caller of a compiled method, by the nearest place where its frame is known. It is not checked yet.
    Cursor by_running_method(const Cursor& frame, int most_steps);
    InterpreterPhase phase_of(const Cursor& frame);
    Step from_native_without_fp(const Cursor& frame, Cursor& caller);
    Step from_signal(const Cursor& frame, Cursor& caller);
    Step from_bare_native(const Cursor& frame, Cursor& caller);
    bool is_outermost(const Cursor& frame) const;

    Cursor returning(const Machine& machine) const;
    const Exits& run_ahead(const hotspot::CodeBlob& code, const Cursor& frame, int most_steps);
    const Exits& run_ahead(const Cursor& frame, int most_steps) {
        return run_ahead(*frame.code->blob, frame, most_steps);
    }

    RunAhead run_;
};

}  // namespace perf_java::x86
