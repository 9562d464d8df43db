#include "agent/events/calls/call_threads.h"

#include <algorithm>
#include <new>

#include "agent/core/guard.h"

USE_OLDEST_GLIBC(pthread_key_create);
USE_OLDEST_GLIBC(pthread_setspecific);

namespace perf_java::agent {
namespace {

/// Innermost first. Call it under the lock that guards the stack.
std::vector<CallTotals> totals_of_open_calls(CallStack* stack, uint64_t time) {
    std::vector<CallTotals> rows;
    if (stack == nullptr) {
        return rows;
    }
    rows.reserve(stack->depth);
    uint64_t in_open_callee = 0;
    bool may_have_ended = true;
    for (size_t index = stack->depth; index-- > 0;) {
        OpenCall call = stack->calls()[index];
        call.in_callees += in_open_callee;
        // Constructors that are in nothing but their `super(...)` may have thrown long ago.
        may_have_ended &= call.in_super != 0;
        rows.push_back(may_have_ended ? CallTotals{call.transition.context, 1}
                                      : call.totals_until(time - stack->stolen));
        in_open_callee = rows.back().latency;
    }
    return rows;
}

void release_tables(CallThread& thread) {
    for (NamedCounts& counts : std::exchange(thread.all_counts, {})) {
        counts.table.clear();
    }
    thread.current_counts = nullptr;
    CallStack::release(thread.stack);
    CallStack::release(thread.spare_stack);
}

}  // namespace

CountTable* CallThread::find_counts() {
    // A server may name its threads after each request.
    constexpr size_t most_names = 32;
    const auto find = [&](std::string_view wanted) {
        return std::ranges::find_if(all_counts, [&](const NamedCounts& one) {
            return one.name == wanted && one.is_virtual == is_virtual;
        });
    };
    const std::string_view wanted = all_counts.size() < most_names || find(name) != all_counts.end()
                                        ? std::string_view{name}
                                        : "[many names]";
    if (find(wanted) != all_counts.end() ||
        run_guarded([&] { all_counts.push_back({std::string{wanted}, is_virtual}); })) {
        current_counts = &find(wanted)->table;
    }
    return current_counts;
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
    release_tables(thread);
    thread.~CallThread();
    std::free(&thread);
}

void CallThreads::on_thread_end(CallThread& thread) {
    const std::lock_guard lock{mutex_};
    thread.has_ended = true;
    if (thread.all_counts.empty() && (thread.stack == nullptr || thread.stack->depth == 0)) {
        remove(thread);
    }
}

bool CallThreads::open(bool has_virtual_threads) {
    const auto at_end = [](void* thread) { call_threads.on_thread_end(*static_cast<CallThread*>(thread)); };
    has_key_ = has_key_ || pthread_key_create(&key_, at_end) == 0;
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
        release_tables(thread);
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
    // The tables are read afterwards, so that threads can start and end meanwhile.
    std::vector<std::pair<int32_t, std::vector<NamedCounts>>> all;
    std::vector<CallCounts> left_open;
    {
        const Lock list_lock{mutex_};
        for (CallThread* next = first_; next != nullptr;) {
            CallThread& thread = *std::exchange(next, next->next);
            if (only_ended && !thread.has_ended) {
                continue;
            }
            auto& [tid, tables] = all.emplace_back(thread.tid, std::vector<NamedCounts>{});
            thread.lock.lock();
            tables.swap(thread.all_counts);
            thread.current_counts = nullptr;
            thread.lock.unlock();
            if (!thread.has_ended) {
                continue;
            }
            // Constructors whose `super(...)` threw.
            for (const OpenCall& call :
                 thread.stack != nullptr ? thread.stack->calls() : std::span<OpenCall>{}) {
                left_open.push_back(
                    {.tid = tid, .thread_name = thread.name, .rows = {{call.transition.context, 1}}});
            }
            remove(thread);
        }
    }
    for (auto& [tid, tables] : all) {
        for (NamedCounts& named : tables) {
            CallCounts counts{.tid = tid,
                              .thread_name = std::move(named.name),
                              .virtual_id = named.is_virtual ? CallCounts::any_virtual_thread : 0};
            named.table.move_into(counts.rows);
            take(std::move(counts));
        }
    }
    std::ranges::for_each(left_open, take);
}

void CallThreads::for_each_bucket(const std::function<void(StackBucket&)>& visit) {
    for (StackBucket& bucket : std::span{buckets_, buckets_ != nullptr ? bucket_count : 0}) {
        // Taking the lock would have the kernel give each page of buckets memory.
        if (__atomic_load_n(&bucket.first, __ATOMIC_RELAXED) != nullptr) {
            const std::lock_guard lock{bucket.lock};
            run_guarded([&] { visit(bucket); });
        }
    }
}

void CallThreads::list_open_calls(uint64_t time, const std::function<void(CallCounts, int64_t)>& take) {
    std::vector<std::pair<CallCounts, int64_t>> all;
    {
        const Lock list_lock{mutex_};
        for (CallThread* thread = first_; thread != nullptr; thread = thread->next) {
            const std::lock_guard lock{thread->lock};
            run_guarded([&] {
                all.emplace_back(CallCounts{.tid = thread->tid,
                                            .thread_name = thread->is_virtual ? "" : thread->name,
                                            .are_open = true,
                                            .rows = totals_of_open_calls(
                                                thread->has_ended ? nullptr : thread->stack, time)},
                                 thread->java_id);
            });
        }
    }
    for_each_bucket([&](StackBucket& bucket) {
        for (CallStack* stack = bucket.first; stack != nullptr; stack = stack->next) {
            all.emplace_back(
                CallCounts{
                    .virtual_id = stack->owner, .are_open = true, .rows = totals_of_open_calls(stack, time)},
                0);
        }
    });
    for (auto& [counts, java_id] : all) {
        take(std::move(counts), java_id);
    }
}

CallCounts CallThreads::take_failed_constructors(uint64_t time) {
    CallCounts counts{.virtual_id = CallCounts::any_virtual_thread};
    const auto is_in_super = [](const OpenCall& call) { return call.in_super != 0; };
    for_each_bucket([&](StackBucket& bucket) {
        for (CallStack** place = &bucket.first; *place != nullptr;) {
            CallStack* stack = *place;
            if (!std::ranges::all_of(stack->calls(), is_in_super) ||
                stack->calls().back().start + stack->stolen > time) {
                place = &stack->next;
                continue;
            }
            for (const OpenCall& call : stack->calls()) {
                counts.rows.push_back({call.transition.context, 1});
            }
            *place = stack->next;
            CallStack::release(stack);
        }
    });
    return counts;
}

}  // namespace perf_java::agent
