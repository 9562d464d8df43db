#include "agent/events/calls/call_threads.h"

#include <new>

#include "agent/core/guard.h"

USE_OLDEST_GLIBC(pthread_key_create);
USE_OLDEST_GLIBC(pthread_setspecific);

namespace perf_java::agent {
namespace {

/// Call it under the lock that guards the stack. Empty if there is no memory.
std::vector<CallTotals> totals_of_open_calls(CallStack* stack, uint64_t time) {
    std::vector<CallTotals> rows;
    if (stack == nullptr || !run_guarded([&] { rows.reserve(stack->depth); })) {
        return rows;
    }
    uint64_t in_open_callee = 0;
    for (size_t index = stack->depth; index-- > 0;) {
        OpenCall call = stack->calls()[index];
        call.in_callees += in_open_callee;
        // It may have thrown long ago.
        const bool may_have_ended = call.in_super != 0 && index + 1 == stack->depth;
        rows.push_back(may_have_ended ? CallTotals{call.transition.context, 1}
                                      : call.totals_until(time - stack->stolen));
        in_open_callee = rows.back().latency;
    }
    return rows;
}

}  // namespace

CallThreads& call_threads = immortal<CallThreads>();

CallThreads::CallThreads() {
    has_key_ = pthread_key_create(&key_, [](void* thread) {
                   call_threads.on_thread_end(*static_cast<CallThread*>(thread));
               }) == 0;
}

CallThread* CallThreads::add_current() {
    void* block = has_key_ ? std::aligned_alloc(alignof(CallThread), sizeof(CallThread)) : nullptr;
    if (block == nullptr || pthread_setspecific(key_, block) != 0) {
        std::free(block);
        return nullptr;
    }
    auto* thread =
        new (block) CallThread{.random = static_cast<uint64_t>(now().count()), .tid = current_tid()};
    const std::lock_guard lock{mutex_};
    thread->next = std::exchange(first_, thread);
    thread->link_to_this = &first_;
    if (thread->next != nullptr) {
        thread->next->link_to_this = &thread->next;
    }
    return thread;
}

void CallThreads::remove(CallThread& thread) {
    if (*thread.link_to_this = thread.next; thread.next != nullptr) {
        thread.next->link_to_this = thread.link_to_this;
    }
    thread.counts.clear();
    CallStack::release(thread.stack);
    CallStack::release(thread.spare_stack);
    thread.~CallThread();
    std::free(&thread);
}

void CallThreads::on_thread_end(CallThread& thread) {
    const std::lock_guard lock{mutex_};
    thread.has_ended = true;
    if (thread.counts.is_empty() && (thread.stack == nullptr || thread.stack->depth == 0)) {
        remove(thread);
    }
}

void CallThreads::rename(CallThread& thread, std::string name) {
    if (name != thread.name) {
        const std::lock_guard lock{mutex_};
        thread.name.swap(name);
    }
}

bool CallThreads::open(bool has_virtual_threads) {
    buckets_ =
        has_virtual_threads ? call_memory.take<StackBucket>(bucket_count * sizeof(StackBucket)) : nullptr;
    return has_key_ && (buckets_ != nullptr || !has_virtual_threads);
}

void CallThreads::close() {
    const std::lock_guard list_lock{mutex_};
    for (CallThread* next = first_; next != nullptr;) {
        CallThread& thread = *std::exchange(next, next->next);
        if (thread.has_ended) {
            remove(thread);
            continue;
        }
        const std::lock_guard lock{thread.lock};
        thread.wants_name = true;
        thread.counts.clear();
        CallStack::release(thread.stack);
        CallStack::release(thread.spare_stack);
    }
    for (StackBucket& bucket : std::span{buckets_, buckets_ != nullptr ? bucket_count : 0}) {
        while (CallStack* stack = bucket.first) {
            bucket.first = stack->next;
            CallStack::release(stack);
        }
    }
    call_memory.give_back(std::exchange(buckets_, nullptr), bucket_count * sizeof(StackBucket));
}

void CallThreads::collect_counts(bool only_ended, const std::function<void(CallCounts)>& take) {
    struct Collected {
        int32_t tid = 0;
        std::string name;
        CountTable table;
        /// Constructors whose `super(...)` threw before their thread ended.
        std::vector<CallTotals> left_open;
    };
    // The tables are read afterwards, so that threads can start and end meanwhile.
    std::vector<Collected> all;
    {
        const Lock list_lock{mutex_};
        for (CallThread* next = first_; next != nullptr;) {
            CallThread& thread = *std::exchange(next, next->next);
            if (only_ended && !thread.has_ended) {
                continue;
            }
            Collected& one = all.emplace_back(Collected{thread.tid, thread.name});
            thread.lock.lock();
            std::swap(one.table, thread.counts);
            thread.lock.unlock();
            thread.wants_name = true;
            if (thread.has_ended) {
                for (const OpenCall& call :
                     thread.stack != nullptr ? thread.stack->calls() : std::span<OpenCall>{}) {
                    one.left_open.push_back({call.transition.context, 1});
                }
                remove(thread);
            }
        }
    }
    for (Collected& one : all) {
        CallCounts own{.tid = one.tid, .thread_name = std::move(one.name), .rows = std::move(one.left_open)};
        CallCounts carried{.virtual_id = CallCounts::any_virtual_thread};
        for (const CountTable::Row& row : one.table.rows()) {
            if (row.calls != 0) {
                (row.is_of_virtual_threads() ? carried : own)
                    .rows.push_back(
                        {row.context(), row.calls, row.self_time, row.total_time, row.latency, row.longest});
            }
        }
        one.table.clear();
        take(std::move(own));
        take(std::move(carried));
    }
}

void CallThreads::list_open_calls(uint64_t time, const std::function<void(CallCounts)>& take) {
    std::vector<CallCounts> all;
    {
        const Lock list_lock{mutex_};
        for (CallThread* thread = first_; thread != nullptr; thread = thread->next) {
            all.push_back({.tid = thread->tid, .thread_name = thread->name, .are_open = true});
            const std::lock_guard lock{thread->lock};
            all.back().rows = totals_of_open_calls(thread->has_ended ? nullptr : thread->stack, time);
        }
    }
    for (StackBucket& bucket : std::span{buckets_, buckets_ != nullptr ? bucket_count : 0}) {
        // Taking the lock would have the kernel give each page of buckets memory.
        if (__atomic_load_n(&bucket.first, __ATOMIC_RELAXED) == nullptr) {
            continue;
        }
        const std::lock_guard lock{bucket.lock};
        run_guarded([&] {
            for (CallStack* stack = bucket.first; stack != nullptr; stack = stack->next) {
                all.push_back({.virtual_id = stack->owner,
                               .are_open = true,
                               .rows = totals_of_open_calls(stack, time)});
            }
        });
    }
    for (CallCounts& counts : all) {
        take(std::move(counts));
    }
}

}  // namespace perf_java::agent
