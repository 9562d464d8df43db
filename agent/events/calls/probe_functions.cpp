// Each Java thread has a stack of its open calls. `enter` pushes one and gives its depth as the token, and
// `exit` pops down to its token. So a call whose own `exit` was lost, to an overflow of the thread's stack,
// ends with its caller, and an `exit` that comes twice does nothing.
//
// No lock is held across a call to the JVM, where a thread may be stopped for any time.

#include "agent/events/calls/probe_functions.h"

#include "agent/events/calls/call_meter.h"
#include "agent/events/calls/call_samples.h"
#include "agent/events/calls/call_threads.h"
#include "protocol/latency.h"

namespace perf_java::agent {
namespace {

constexpr int depth_bits = 20;
/// A longer time is a pause of the JVM, which the caller would have had anyway.
constexpr uint64_t most_stolen_by_sample = 1'000'000;

/// Holds the locks of the current Java thread's stack. A virtual thread's goes back to its carrier once it is
/// empty.
class HeldStack {
public:
    HeldStack(CallThread& thread, const ProbingThread& java, uint32_t generation) : thread_{thread} {
        thread.lock.lock();
        if (call_meter.generation.load(std::memory_order_acquire) != generation) {
            return;
        }
        place_ = &thread.stack;
        if (java.virtual_id != 0) {
            owner_ = java.virtual_id;
            bucket_ = &call_threads.bucket_of(owner_);
            bucket_->lock.lock();
            for (place_ = &bucket_->first; *place_ != nullptr && (*place_)->owner != owner_;) {
                place_ = &(*place_)->next;
            }
        }
    }
    HeldStack(const HeldStack&) = delete;
    HeldStack& operator=(const HeldStack&) = delete;

    ~HeldStack() {
        if (bucket_ != nullptr) {
            if (*place_ != nullptr && (*place_)->depth == 0) {
                CallStack::release(thread_.spare_stack);
                thread_.spare_stack = std::exchange(*place_, (*place_)->next);
            }
            bucket_->lock.unlock();
        }
        thread_.lock.unlock();
    }

    /// False if the probe is of another recording. Nothing else may be used then.
    bool is_current() const { return place_ != nullptr; }
    uint32_t depth() const { return place_ != nullptr && *place_ != nullptr ? (*place_)->depth : 0; }
    CallStack* operator->() const { return *place_; }
    OpenCall& top() const { return (*place_)->calls().back(); }

    bool make_room() {
        if (bucket_ != nullptr && *place_ == nullptr && CallStack::make_room(thread_.spare_stack)) {
            *place_ = std::exchange(thread_.spare_stack, nullptr);
            (*place_)->owner = owner_;
            (*place_)->next = nullptr;
        }
        return (bucket_ == nullptr || *place_ != nullptr) && CallStack::make_room(*place_);
    }

    CountTable::Row* row_for(const CallTotals& call) {
        const uint32_t latency = call_meter.is_detailed ? latency_class(call.longest)
                                 : call.longest != 0    ? 1
                                                        : 0;
        return thread_.counts.row_for(call.context, latency, bucket_ != nullptr);
    }

    void count(CountTable::Row* row, const CallTotals& call, uint32_t method) {
        row != nullptr ? row->add(call) : void(++call_meter.methods[method].untimed);
    }

    /// For a call whose end no probe saw. Its own time counts as its caller's.
    void pop_untimed() {
        const OpenCall call = top();
        const CallTotals totals{call.transition.context, 1};
        count(row_for(totals), totals, call.method);
        if (--(*place_)->depth > 0) {
            top().in_callees += call.in_callees;
        }
    }

private:
    CallThread& thread_;
    CallStack** place_ = nullptr;
    StackBucket* bucket_ = nullptr;
    int64_t owner_ = 0;
};

CallThread* thread_if_measured(uint32_t generation) {
    const bool is_current =
        generation != 0 && generation == call_meter.generation.load(std::memory_order_acquire);
    return is_current ? call_threads.current() : nullptr;
}

bool may_ask_jvm(const ProbingThread& java, uint32_t method) {
    return (java.virtual_id == 0 && !java.is_carrier) || !call_meter.methods[method].may_run_in_switch;
}

jint push_call(HeldStack& stack, uint32_t generation, uint32_t method, bool is_super_call) {
    const OpenCall* caller = stack.depth() > 0 ? &stack.top() : nullptr;
    Transition transition =
        call_meter.contexts.follow(caller != nullptr ? caller->transition.for_callees : 0, method);
    if (caller != nullptr && (transition.lacks_callers | caller->transition.lacks_callers) != 0) {
        transition.lacks_callers = 1;
        const auto calls = stack->calls();
        transition.is_recursive =
            call_meter.is_detailed &&
            std::ranges::find(calls.rbegin(), calls.rend(), method, &OpenCall::method) != calls.rend();
    }
    if (transition.context == 0 || !stack.make_room()) {
        ++call_meter.methods[method].untimed;
        return 0;
    }
    ++stack->depth;
    stack.top() = {call_meter.clock.read() - stack->stolen, 0, transition, method, 0, is_super_call};
    return static_cast<jint>(generation << depth_bits | stack->depth);
}

jint JNICALL enter_probe(JNIEnv* jni, jclass /*probes*/, jint is_virtual, jint is_carrier, jlong id,
                         jint high, jint low) {
    const uint32_t number = static_cast<uint32_t>(high) << 16 | static_cast<uint16_t>(low);
    const uint32_t generation = number >> CallMeter::method_bits;
    const uint32_t method = number % (1 << CallMeter::method_bits);
    CallThread* thread = method <= most_instrumented_methods ? thread_if_measured(generation) : nullptr;
    if (thread == nullptr || thread->is_muted) {
        return 0;
    }
    const ProbingThread java{jni, is_virtual != 0 ? id : 0, is_carrier != 0};
    if (thread->wants_name.load(std::memory_order_relaxed) && is_virtual == 0 && is_carrier == 0) {
        learn_thread_name(jni, *thread);
    }
    // If the innermost call is a constructor in its `super(...)`, and this is not that, it may have thrown.
    for (std::optional<bool> has_thrown;;) {
        uint16_t constructor = 0;
        {
            HeldStack stack{*thread, java, generation};
            if (!stack.is_current()) {
                return 0;
            }
            if (has_thrown.value_or(false) && stack.depth() > 0) {
                stack.pop_untimed();
                has_thrown.reset();
            }
            const uint16_t in_super = stack.depth() > 0 ? stack.top().in_super : 0;
            const bool is_super_call = in_super != 0 && in_super == call_meter.methods[method].constructor;
            if (in_super == 0 || is_super_call || has_thrown || !may_ask_jvm(java, method)) {
                return push_call(stack, generation, method, is_super_call);
            }
            constructor = call_meter.methods[stack.top().method].constructor;
        }
        has_thrown = !is_among_callers(jni, constructor);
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
    if (meter.is_detailed && row != nullptr) {
        thread.random = thread.random * 6364136223846793005 + 1442695040888963407;
        const uint32_t odds = call.transition.is_new_edge != 0
                                  ? TimedCall::certain_odds
                                  : meter.ration.draw(++row->offered, thread.random >> 32);
        const bool may_send = meter.may_send_calls.load(std::memory_order_relaxed);
        if (meter.slower_than != 0 && totals.latency >= meter.slower_than) {
            if (may_send && meter.slow_calls_left > 0 && meter.slow_calls_left-- > 0) {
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
    stack.count(row, totals, call.method);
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
    const uint64_t stolen = std::min<uint64_t>(cost.count(), most_stolen_by_sample);
    if (is_charged) {
        call_meter.ration.charge(Time{stolen});
    }
    if (!is_sent) {
        stack.count(stack.row_for(call.totals), call.totals, method);
    }
    if (stack.depth() > 0) {
        stack->stolen += stolen;
    }
}

void JNICALL exit_probe(JNIEnv* jni, jclass /*probes*/, jint is_virtual, jint is_carrier, jlong id,
                        jint token, jint throws) {
    const uint32_t generation = static_cast<uint32_t>(token) >> depth_bits;
    CallThread* thread = thread_if_measured(generation);
    if (thread == nullptr) {
        return;
    }
    const ProbingThread java{jni, is_virtual != 0 ? id : 0, is_carrier != 0};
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
                              jint token, jint target) {
    const uint32_t generation = static_cast<uint32_t>(token) >> depth_bits;
    CallThread* thread = thread_if_measured(generation);
    if (thread == nullptr) {
        return;
    }
    const HeldStack stack{*thread, {jni, is_virtual != 0 ? id : 0, is_carrier != 0}, generation};
    if (const uint32_t depth = token & CallStack::deepest; depth > 0 && depth <= stack.depth()) {
        stack->calls()[depth - 1].in_super = target;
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
