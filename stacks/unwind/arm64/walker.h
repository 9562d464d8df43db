#pragma once

#include <cstdint>

#include "stacks/unwind/arm64/run_ahead.h"
#include "stacks/unwind/walker.h"

namespace perf_java::arm64 {

using unwind::Cursor;
using unwind::Step;

std::optional<Registers> registers_from_perf(uint64_t mask, std::span<const uint64_t> values);

/// How many bits this kernel's user addresses have. Pointer authentication puts its signature in the others.
int address_bits();

/// The rules of arm64.
///
/// A call leaves its return address in lr, and it is on the stack only while the callee has a frame. From
/// the callee's own first call on, lr is stale but still looks like a return address. So no rule tries lr
/// just in case: each first finds out from the code whether it is live.
class Walker final : public unwind::Walker {
public:
    explicit Walker(unwind::CodeMap& code, int bits = address_bits())
        : unwind::Walker{
              code,
              {.call_wrapper_slot = 64, .bytecode_slot = 72, .address_mask = ~uint64_t{0} >> (64 - bits)}} {}

private:
    /// What the instructions around an address in a library show.
    enum class NativePlace : uint8_t {
        ordinary = 1,
        epilogue,
        after_system_call,
        signal_return,
        thread_exit
    };

    Step from_native(const Cursor& frame, Cursor& caller) override;
    Step from_compiled(const Cursor& frame, Cursor& caller) override;
    Step from_interpreter(const Cursor& frame, Cursor& caller) override;
    Step from_dispatch(const Cursor& frame, Cursor& caller) override {
        return follow(frame, by_lr(frame), caller);
    }
    Step from_adapter(const Cursor& frame, Cursor& caller) override;
    Step from_stub(const Cursor& frame, Cursor& caller) override;
    std::optional<JvmFrameId> interpreted_frame(const Cursor& frame) override;
    bool follows_call(const Cursor& frame, const Cursor& callee) const override;
    bool is_in_system_call(const Cursor& leaf, const Registers& /*registers*/) override {
        return leaf.code->is_native() && place_of(leaf) == NativePlace::after_system_call;
    }

    NativePlace place_of(const Cursor& frame);
    bool is_new_thread(const Cursor& frame);
    Cursor by_way_out(const Cursor& frame);
    Step from_tables(const Cursor& frame, Cursor& caller);
    Step from_signal(const Cursor& frame, Cursor& caller);
    Step from_bare_native(const Cursor& frame, Cursor& caller);
    Step from_blocked_leaf(const Cursor& frame, uint64_t caller_sp, Cursor& caller);
    bool find_jni_call(const Cursor& frame, uint64_t end, Cursor& caller);

    /// Callers, which are not checked yet. They have no pc where they cannot be had.
    Cursor by_lr(const Cursor& frame) const {
        return {frame.is_interrupted() ? registers_[lr] : 0, frame.sp, frame.fp};
    }
    Cursor by_record(uint64_t record);
    /// Of a compiled method, by the nearest place where its frame is known.
    Cursor by_running_method(const Cursor& frame, int most_steps);
    static Cursor at_exit(const Machine& machine, uint64_t pc) {
        return {.pc = pc, .sp = machine.registers[sp], .fp = machine.registers[fp], .is_from_register = true};
    }
    /// At a jump to other code, with the return address in `link`.
    static Cursor leaving(const std::optional<Machine>& jump, Register link = lr) {
        return jump ? at_exit(*jump, jump->registers[link]) : Cursor{};
    }
    static Cursor returning(const std::optional<Machine>& exit) {
        return exit ? at_exit(*exit, exit->pc) : Cursor{};
    }

    const Exits& run_ahead(const hotspot::CodeBlob& code, const Cursor& frame, int most_steps);
    const Exits& run_ahead(const Cursor& frame, int most_steps) {
        return run_ahead(*frame.code->blob, frame, most_steps);
    }

    RunAhead run_;
};

}  // namespace perf_java::arm64
