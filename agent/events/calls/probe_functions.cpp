// Each Java thread has a stack of its open calls. `enter` pushes one and gives its depth as the token, and
// `exit` pops down to its token. So a call whose own `exit` was lost, to an overflow of the thread's stack,
// ends with its caller, and an `exit` that comes twice does nothing.
//
// No lock is held across a call to the JVM, where a thread may be stopped for any time.

#include "agent/events/calls/probe_functions.h"

#include <algorithm>

#include "agent/events/calls/held_stack.h"

namespace perf_java::agent {
namespace {

constexpr int depth_bits = 20;

/// Null if the probe is of another recording.
[[gnu::always_inline]] inline CallThread* thread_if_measured(uint32_t generation, const ProbingThread& java,
                                                             jstring name, jint name_hash) {
    const bool is_current =
        generation != 0 && generation == call_meter.generation.load(std::memory_order_acquire);
    CallThread* thread = is_current ? call_threads.current() : nullptr;
    const uint64_t key = uint64_t{static_cast<uint32_t>(name_hash)} * 2 + (java.virtual_id != 0 ? 1 : 0);
    if (thread != nullptr && thread->name_key != key) {
        thread->name_key = key;
        rename_thread(*thread, java, name);
    }
    return thread;
}

bool may_ask_jvm(const ProbingThread& java, uint32_t method) {
    return (java.virtual_id == 0 && !java.is_carrier) || !call_meter.methods[method].may_run_in_switch;
}

jint push_call(HeldStack& stack, uint32_t generation, uint32_t method, uint64_t waited, bool is_super_call) {
    const Transition from = stack.depth() > 0 ? stack.top().transition : Transition{};
    const Transition transition = call_meter.contexts.follow(from.for_callees, method);
    if (transition.context == 0 || !stack.make_room()) {
        ++call_meter.methods[method].untimed;
        return 0;
    }
    // Field by field, since copying a temporary that has just been written stalls the processor.
    ++stack->depth;
    OpenCall& call = stack.top();
    call.transition = transition;
    call.in_callees = 0;
    call.method = method;
    call.in_super = 0;
    call.is_super_call = is_super_call;
    if ((transition.lacks_callers | from.lacks_callers) != 0) {
        const auto calls = stack->calls();
        call.transition.lacks_callers = 1;
        call.transition.is_recursive =
            call_meter.is_detailed &&
            std::ranges::find(calls.rbegin() + 1, calls.rend(), method, &OpenCall::method) != calls.rend();
    }
    call.start = call_meter.clock.read() - stack->stolen - waited;
    return static_cast<jint>(generation << depth_bits | stack->depth);
}

/// The innermost call is a constructor in its `super(...)`, and `method` is not that. So either that has
/// called it, or has thrown. Asking the JVM is slow, and a native frame at the same address means the same
/// callers.
[[gnu::noinline]] void drop_failed_constructors(CallThread& thread, const ProbingThread& java,
                                                uint32_t generation, uint32_t method) {
    const auto place =
        static_cast<uint32_t>(reinterpret_cast<uintptr_t>(__builtin_frame_address(0)) * 31 + method);
    for (bool has_thrown = true; has_thrown;) {
        uint16_t constructor = 0;
        {
            const HeldStack stack{thread, java, generation};
            if (stack.depth() == 0 || stack.top().in_super == 0 || !may_ask_jvm(java, method) ||
                std::ranges::count(stack->seen_in_super, place) > 0) {
                return;
            }
            constructor = call_meter.methods[stack.top().method].hash;
        }
        const Time start = now();
        has_thrown = !is_among_callers(java.jni, constructor);
        HeldStack stack{thread, java, generation};
        if (stack.steal(now() - start); stack.depth() > 0 && has_thrown) {
            stack.pop_untimed();
        } else if (stack.depth() > 0) {
            std::shift_right(stack->seen_in_super.begin(), stack->seen_in_super.end(), 1);
            stack->seen_in_super.front() = place;
        }
    }
}

jint JNICALL enter_probe(JNIEnv* jni, jclass /*probes*/, jint is_virtual, jint is_carrier, jlong id,
                         jstring name, jint name_hash, jint high, jint low) {
    const uint32_t number = static_cast<uint32_t>(high) << 16 | static_cast<uint16_t>(low);
    const uint32_t generation = number >> CallMeter::method_bits;
    const uint32_t method = number % (1 << CallMeter::method_bits);
    const ProbingThread java{jni, is_virtual != 0 ? id : 0, is_carrier != 0};
    CallThread* thread = thread_if_measured(generation, java, name, name_hash);
    if (thread == nullptr || thread->is_muted || method > most_instrumented_methods) {
        return 0;
    }
    const uint16_t waited_in = std::exchange(thread->waited_in, 0);
    for (bool is_checked = false;; is_checked = true) {
        {
            HeldStack stack{*thread, java, generation};
            if (!stack.is_current()) {
                return 0;
            }
            const uint16_t in_super = stack.depth() > 0 ? stack.top().in_super : 0;
            const uint16_t hash = (in_super | waited_in) != 0 ? call_meter.methods[method].hash : UINT16_MAX;
            if (in_super == 0 || in_super == hash || is_checked) {
                return push_call(stack, generation, method, waited_in == hash ? thread->waited : 0,
                                 in_super == hash);
            }
        }
        drop_failed_constructors(*thread, java, generation, method);
    }
}

/// Ends the innermost call. Gives it if it is to be sent, and otherwise counts it.
std::optional<TimedCall> pop_call(HeldStack& stack, CallThread& thread, uint64_t end) {
    const OpenCall call = stack.top();
    const CallTotals totals = call.totals_until(end - stack->stolen);
    if (--stack->depth > 0) {
        stack.top().in_callees += totals.latency;
    }
    CountTable::Row* row = stack.row_for(totals);
    CallMeter& meter = call_meter;
    if (meter.is_detailed) {
        thread.random = thread.random * 6364136223846793005 + 1442695040888963407;
        const uint32_t odds = call.transition.is_new_edge != 0 ? TimedCall::certain_odds
                              : row != nullptr ? meter.ration.draw(++row->offered, thread.random >> 32)
                                               : 0;
        const bool may_send = meter.may_send_calls.load(std::memory_order_relaxed);
        if (meter.slower_than != 0 && totals.latency >= meter.slower_than) {
            if (may_send && meter.slow_calls_left > 0 && meter.slow_calls_left.fetch_sub(1) > 0) {
                return TimedCall{totals, TimedCall::certain_odds, true};
            }
            if (!meter.has_passed_over_slow_calls) {
                meter.has_passed_over_slow_calls = true;
            }
        }
        if (odds != 0 && may_send) {
            return TimedCall{totals, odds};
        }
    }
    HeldStack::count(row, totals, call.method);
    return std::nullopt;
}

/// Sends it, or else counts it, and keeps the time that this takes out of its callers' times.
[[gnu::noinline]] void send_call(CallThread& thread, const ProbingThread& java, uint32_t generation,
                                 TimedCall call, uint32_t method, bool is_charged) {
    const Time start = now();
    const bool is_sent = post_timed_call(java, call);
    const Time cost = now() - start;
    HeldStack stack{thread, java, generation};
    if (!stack.is_current()) {
        return;
    }
    if (const Time stolen = stack.steal(cost); is_charged) {
        call_meter.ration.charge(stolen);
    }
    if (!is_sent) {
        HeldStack::count(stack.row_for(call.totals), call.totals, method);
        call_meter.has_passed_over_slow_calls = call_meter.has_passed_over_slow_calls || call.is_slow;
    }
}

void JNICALL exit_probe(JNIEnv* jni, jclass /*probes*/, jint is_virtual, jint is_carrier, jlong id,
                        jstring name, jint name_hash, jint token, jint throws) {
    const uint32_t generation = static_cast<uint32_t>(token) >> depth_bits;
    const ProbingThread java{jni, is_virtual != 0 ? id : 0, is_carrier != 0};
    CallThread* thread = thread_if_measured(generation, java, name, name_hash);
    if (thread == nullptr) {
        return;
    }
    // A `super(...)` that throws ends its constructor too, whose frame is the next.
    for (uint32_t depth = token & CallStack::deepest, ended = 0; depth > 0; --depth, ++ended) {
        const uint64_t end = call_meter.clock.read();
        std::optional<TimedCall> to_send;
        OpenCall call{};
        {
            HeldStack stack{*thread, java, generation};
            if (stack.depth() < depth) {
                return;
            }
            while (stack.depth() > depth) {
                stack.pop_untimed();
            }
            call = stack.top();
            if (to_send = pop_call(stack, *thread, end); to_send) {
                to_send->has_stack = ended == 0 && may_ask_jvm(java, call.method);
            }
        }
        if (to_send) {
            send_call(*thread, java, generation, *to_send, call.method,
                      !to_send->is_slow && call.transition.is_new_edge == 0);
        }
        if (throws == 0 || !call.is_super_call) {
            return;
        }
    }
}

void JNICALL super_call_probe(JNIEnv* jni, jclass /*probes*/, jint is_virtual, jint is_carrier, jlong id,
                              jstring name, jint name_hash, jint token, jint target) {
    const uint32_t generation = static_cast<uint32_t>(token) >> depth_bits;
    const ProbingThread java{jni, is_virtual != 0 ? id : 0, is_carrier != 0};
    CallThread* thread = thread_if_measured(generation, java, name, name_hash);
    if (thread == nullptr) {
        return;
    }
    const HeldStack stack{*thread, java, generation};
    if (const uint32_t depth = token & CallStack::deepest; depth > 0 && depth <= stack.depth()) {
        stack->calls()[depth - 1].in_super = target;
        stack->seen_in_super = {};
    }
}

}  // namespace

std::array<void*, bytecode::probe_names.size()> probe_functions() {
    return {reinterpret_cast<void*>(enter_probe), reinterpret_cast<void*>(exit_probe),
            reinterpret_cast<void*>(super_call_probe)};
}

MutedCalls::MutedCalls() {
    if (CallThread* thread = call_threads.current()) {
        is_muted_ = &thread->is_muted;
        was_muted_ = std::exchange(*is_muted_, true);
    }
}

MutedCalls::~MutedCalls() {
    if (is_muted_ != nullptr) {
        *is_muted_ = was_muted_;
    }
}

}  // namespace perf_java::agent
