#include "stacks/stack_walk.h"

#include <algorithm>

#include "formats/perf_data/deferred_chains.h"
#include "stacks/unwind/jvm_unwinder.h"

namespace perf_java {
namespace {

std::chrono::nanoseconds time_of_sample(const SampleRecord& sample) {
    return std::chrono::nanoseconds{sample.time};
}

void add_user_address(const SampleRecord& sample, uint64_t address, JvmUnwinder* unwinder,
                      WalkedStack& stack) {
    if (unwinder == nullptr ||
        !unwinder->name_address(time_of_sample(sample), address, stack.user.empty(), stack.user)) {
        stack.user.push_back({address});
    }
}

void walk_chain(const SampleRecord& sample, JvmUnwinder* unwinder, WalkedStack& stack) {
    bool is_kernel = sample.is_in_kernel();
    size_t depth = 0;
    for (const uint64_t address : sample.chain.empty() ? std::span{&sample.ip, 1} : sample.chain) {
        if (address == deferred_user_context) {
            stack.end = StackEnd::cut;
            stack.follows_frame_pointers = false;
            return;
        }
        if (address >= PERF_CONTEXT_MAX) {
            is_kernel = address == PERF_CONTEXT_KERNEL;
            continue;
        }
        ++depth;
        if (is_kernel) {
            stack.kernel.push_back(address);
        } else {
            add_user_address(sample, address, unwinder, stack);
        }
    }
    const uint16_t limit = sample.event->attr.sample_max_stack;
    stack.end = depth == (limit != 0 ? limit : PERF_MAX_STACK_DEPTH) ? StackEnd::depth_limit : StackEnd::root;
    stack.follows_frame_pointers = !sample.chain.empty() && !stack.user.empty();
}

/// A frame pointer points at the caller's, and the return address lies above that.
void follow_frame_pointers(const Registers& registers, std::string_view snapshot, WalkedStack& stack) {
    stack.user.push_back({registers.pc});
    for (uint64_t frame = registers.fp, floor = registers.sp; frame >= floor;) {
        ByteReader reader{snapshot};
        reader.bytes(frame - registers.sp);
        floor = frame + 16;
        frame = reader.u64();
        const uint64_t return_address = reader.u64();
        if (!reader.is_good() || return_address == 0 || floor < 16) {
            break;
        }
        stack.user.push_back({return_address});
    }
}

void take_unwound(const UnwoundStack& unwound, WalkedStack& stack) {
    stack.user = unwound.frames;
    stack.end = unwound.reached_root ? StackEnd::root : StackEnd::cut;
    stack.follows_frame_pointers = false;
}

}  // namespace

void walk_sample(const SampleRecord& sample, JvmUnwinder* unwinder, WalkedStack& stack) {
    stack.kernel.clear();
    stack.user.clear();
    const bool has_snapshot = !sample.registers.empty() && sample.event->has(PERF_SAMPLE_STACK_USER);
    const auto registers = has_snapshot
                               ? registers_from_perf(sample.event->attr.sample_regs_user, sample.registers)
                               : std::nullopt;
    walk_chain(sample, registers ? nullptr : unwinder, stack);
    if (!registers) {
        return;
    }
    if (unwinder != nullptr) {
        take_unwound(unwinder->unwind(time_of_sample(sample), *registers, sample.stack), stack);
        return;
    }
    stack.user.clear();
    follow_frame_pointers(*registers, sample.stack, stack);
    stack.end = StackEnd::cut;
    stack.follows_frame_pointers = true;
}

void walk_foreign_sample(const SampleRecord& sample, WalkedStack& stack) {
    stack.kernel.clear();
    stack.user.clear();
    walk_chain(sample, nullptr, stack);
    if (sample.event->has(PERF_SAMPLE_STACK_USER)) {
        stack.end = StackEnd::cut;
        stack.follows_frame_pointers = false;
    }
}

bool walk_blocked_thread(pid_t tid, JvmUnwinder& unwinder, WalkedStack& stack) {
    const UnwoundStack* unwound = unwinder.unwind_blocked(tid);
    if (unwound != nullptr) {
        stack.kernel.clear();
        take_unwound(*unwound, stack);
    }
    return unwound != nullptr;
}

}  // namespace perf_java
