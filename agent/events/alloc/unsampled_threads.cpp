#include "agent/events/alloc/unsampled_threads.h"

#include <atomic>

#include "agent/core/guard.h"
#include "agent/events/java_thread.h"
#include "agent/events/thread_ids.h"

namespace perf_java::agent {

std::optional<StackSample> UnsampledThreads::Listed::advance(std::optional<uint64_t> new_count) {
    if (!new_count || *new_count <= count) {
        return std::nullopt;
    }
    return StackSample{.time = now(),
                       .tid = tid,
                       .thread_name = name,
                       .size = *new_count - std::exchange(count, *new_count)};
}

void UnsampledThreads::open(JNIEnv* jni, const ThreadHeap& heap) {
    if (env_ == nullptr) {
        heap_ = heap;
        env_ = new_environment({}, {.ThreadEnd = on_thread_end});
    }
    {
        const Lock lock{mutex_};
        ended_while_listing_.emplace();
    }
    if (env_ != nullptr && env_->SetEnvironmentLocalStorage(this) == JVMTI_ERROR_NONE &&
        env_->SetEventNotificationMode(JVMTI_ENABLE, JVMTI_EVENT_THREAD_END, nullptr) == JVMTI_ERROR_NONE) {
        const ThreadIds ids{jni};
        for_each_thread(jni, [&](jthread thread) {
            Listed listed{.tid = ids.find(thread), .name = name_of_thread(jni, thread)};
            const Lock lock{mutex_};
            const uint64_t address = heap_.address_of(jni, thread);
            if (address == 0 || address == heap_.current(jni) || ended_while_listing_->contains(address)) {
                return;
            }
            const std::optional<uint64_t> count = heap_.allocated_bytes(jni, address);
            if (listed.object = count ? jni->NewGlobalRef(thread) : nullptr; listed.object != nullptr) {
                listed.count = *count;
                listed_.emplace(address, std::move(listed));
            }
        });
    }
    const Lock lock{mutex_};
    ended_while_listing_.reset();
}

uint64_t UnsampledThreads::swap_countdown(JNIEnv* jni, uint64_t address, const Listed& listed,
                                          uint64_t value) const {
    // A thread that was ending already sends no event, but clears the address before it is freed.
    const auto is_alive = [&] { return heap_.address_of(jni, listed.object) == address; };
    if (!is_alive()) {
        return 0;
    }
    std::atomic_ref countdown{heap_.countdown(address)};
    uint64_t old = countdown;
    return is_alive() && countdown.compare_exchange_strong(old, value) ? old : 0;
}

void UnsampledThreads::clear_countdowns(JNIEnv* jni) {
    const Lock lock{mutex_};
    for (auto& [address, listed] : listed_) {
        listed.own_countdown = swap_countdown(jni, address, listed, 0);
    }
}

void UnsampledThreads::close(JNIEnv* jni) {
    {
        const Lock lock{mutex_};
        for (const auto& [address, listed] : std::exchange(listed_, {})) {
            // Or the next profiler would sample the first object of each idle thread.
            if (listed.own_countdown != 0) {
                swap_countdown(jni, address, listed, listed.own_countdown);
            }
            jni->DeleteGlobalRef(listed.object);
        }
    }
    if (env_ != nullptr) {
        env_->SetEventNotificationMode(JVMTI_DISABLE, JVMTI_EVENT_THREAD_END, nullptr);
    }
}

void UnsampledThreads::refresh(JNIEnv* jni) {
    std::vector<StackSample> samples;
    {
        const Lock lock{mutex_};
        for (auto& [address, listed] : listed_) {
            const bool is_alive = heap_.address_of(jni, listed.object) == address;
            if (auto sample = listed.advance(is_alive ? heap_.allocated_bytes(jni, address) : std::nullopt)) {
                samples.push_back(std::move(*sample));
            }
        }
    }
    for (const StackSample& sample : samples) {
        mailbox_.post(sample);
    }
}

void UnsampledThreads::remove_current(JNIEnv* jni, std::optional<uint64_t> count) {
    decltype(listed_)::node_type removed;
    {
        const Lock lock{mutex_};
        removed = listed_.extract(heap_.current(jni));
        if (ended_while_listing_) {
            ended_while_listing_->insert(heap_.current(jni));
        }
    }
    if (removed) {
        jni->DeleteGlobalRef(removed.mapped().object);
        if (const std::optional<StackSample> sample = removed.mapped().advance(count)) {
            mailbox_.post(*sample);
        }
    }
}

void JNICALL UnsampledThreads::on_thread_end(jvmtiEnv* env, JNIEnv* jni, jthread /*thread*/) {
    if (void* storage = nullptr; env->GetEnvironmentLocalStorage(&storage) == JVMTI_ERROR_NONE) {
        auto& self = *static_cast<UnsampledThreads*>(storage);
        run_guarded(
            [&] { self.remove_current(jni, self.heap_.allocated_bytes(jni, self.heap_.current(jni))); });
    }
}

}  // namespace perf_java::agent
