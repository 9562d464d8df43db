#pragma once

#include "agent/events/calls/call_meter.h"
#include "agent/events/calls/call_samples.h"
#include "protocol/latency.h"

namespace perf_java::agent {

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

    /// Null if there is no memory for it.
    CountTable::Row* row_for(const CallTotals& call) {
        CountTable* counts = thread_.counts();
        return counts != nullptr ? counts->row_for(call.context, class_of(call)) : nullptr;
    }

    static void count(CountTable::Row* row, const CallTotals& call, uint32_t method) {
        row != nullptr ? row->add(call) : count_by_method(call, method);
    }

    /// Keeps the agent's own time out of the open calls' times. A long time is a pause of the JVM, which they
    /// would have had anyway.
    Time steal(Time cost) {
        cost = std::min<Time>(cost, std::chrono::milliseconds{1});
        if (depth() > 0) {
            (*place_)->stolen += cost.count();
        }
        return cost;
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
    static uint32_t class_of(const CallTotals& call) {
        return call_meter.is_detailed ? latency_class(call.longest) : 0;
    }

    [[gnu::noinline]] static void count_by_method(const CallTotals& call, uint32_t method) {
        CallMeter::SharedCounts& shared = call_meter.by_method[method % call_meter.by_method.size()];
        const std::lock_guard lock{shared.lock};
        CountTable::Row* row = shared.table.row_for(method, class_of(call));
        row != nullptr ? row->add(call) : void(++call_meter.methods[method].untimed);
    }

    CallThread& thread_;
    CallStack** place_ = nullptr;
    StackBucket* bucket_ = nullptr;
    int64_t owner_ = 0;
};

}  // namespace perf_java::agent
