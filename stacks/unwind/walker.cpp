#include "stacks/unwind/walker.h"

#include <algorithm>

#include "stacks/unwind/x86/walker.h"

namespace perf_java::unwind {
namespace {

using hotspot::BlobKind;
using x86::Cursor;
using x86::InterpreterPhase;
using x86::Step;

/// Twice what 64 KB of the smallest frames make.
constexpr size_t most_frames = 8192;

class X86Walker final : public Walker {
public:
    explicit X86Walker(Sites& sites) : sites_{sites}, rules_{sites} {}

    void walk(const Registers& registers, bool is_leaf, const StackBytes& bytes,
              UnwoundStack& stack) override {
        Cursor frame{registers.pc, registers.sp, registers.fp, sites_.at(registers.pc, is_leaf),
                     is_leaf,      !is_leaf};
        if (frame.site == nullptr) {
            add_unknown(frame.pc, stack);
            return;
        }
        rules_.begin(registers, bytes);
        Step step = Step::found;
        bool has_all_java_frames = false;
        uint64_t fetched = frame.sp;
        while (step == Step::found && stack.frames.size() < most_frames) {
            // Each frame's place follows from the one before, so the processor cannot fetch ahead by itself.
            for (fetched = std::max(fetched, frame.sp); fetched - frame.sp < 1024 && bytes.has_word(fetched);
                 fetched += 64) {
                bytes.prefetch(fetched);
            }
            add_frames(frame, bytes, stack);
            if (frame.site->kind == BlobKind::stub_group && frame.pc == sites_.facts().call_stub_return) {
                has_all_java_frames = rules_.is_first_entry(frame);
            }
            Cursor caller;
            step = rules_.step(frame, caller);
            frame = caller;
        }
        // A C library without unwind tables, such as musl, hides the last step or two.
        stack.reached_root = step == Step::root || (step == Step::lost && has_all_java_frames);
        stack.ran_out_of_bytes = step == Step::out_of_bytes;
    }

private:
    void add_unknown(uint64_t pc, UnwoundStack& stack) {
        std::vector<JvmFrameId> ids;
        if (!sites_.frames_from_timeline(pc, ids)) {
            ids.push_back(native_frame);
        }
        for (const JvmFrameId id : ids) {
            stack.frames.push_back({pc, id});
        }
    }

    void add_frames(const Cursor& frame, const StackBytes& bytes, UnwoundStack& stack) {
        if (frame.site->kind == BlobKind::interpreter) {
            add_interpreted(frame, bytes, stack);
        } else if (frame.is_barrier) {
            stack.frames.push_back({frame.pc, sites_.table().gap()});
        } else {
            for (const JvmFrameId id : sites_.frames_at(*frame.site, frame.pc, frame.is_leaf)) {
                stack.frames.push_back({frame.pc, id});
            }
        }
    }

    void add_interpreted(const Cursor& frame, const StackBytes& bytes, UnwoundStack& stack) {
        const InterpreterPhase phase = rules_.phase_of(frame);
        const bool has_method_slot =
            phase == InterpreterPhase::in_frame && frame.fp - x86::method_slot >= frame.sp;
        const uint64_t bytecode_slot = frame.fp - 8 * sites_.facts().bytecode_slot;
        uint64_t method = bytes.word(frame.fp - x86::method_slot);
        uint64_t bytecode = has_method_slot && bytecode_slot >= frame.sp ? bytes.word(bytecode_slot) : 0;
        if (!has_method_slot) {
            // A method that is being entered is in rbx. The few instructions where it is nowhere go to the
            // caller.
            method = rules_.leaf_register(x86::rbx);
            if (!frame.is_leaf || phase == InterpreterPhase::after_frame || !sites_.method_at(method)) {
                return;
            }
        } else if (!bytes.has_word(frame.fp - x86::method_slot)) {
            return;
        } else if (frame.is_leaf) {
            // The slot is only as new as the last call. r13 is the pointer itself, except around calls.
            const uint64_t live = rules_.leaf_register(x86::r13);
            bytecode = live - bytecode + UINT16_MAX <= 2 * UINT16_MAX && bytecode != 0 ? live : bytecode;
        }
        stack.frames.push_back({frame.pc, sites_.interpreted(method, bytecode, !frame.is_leaf)});
    }

    Sites& sites_;
    x86::FrameRules rules_;
};

}  // namespace

std::unique_ptr<Walker> make_x86_walker(Sites& sites) {
    return std::make_unique<X86Walker>(sites);
}

}  // namespace perf_java::unwind
