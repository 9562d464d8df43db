#include "record/samplers/agent/agent_waits.h"

#include <algorithm>
#include <array>

#include "os/text.h"

namespace perf_java {
namespace {

std::chrono::nanoseconds end_of_wait(const AgentWaits::Wait& wait) {
    return wait.sample.time + wait.sample.length;
}

void add_lock_wait(const AgentWaits::Wait& wait, Profile& profile) {
    // Over two years, which only a damaged record claims.
    constexpr uint64_t longest_delay = uint64_t{1} << 56;
    const uint64_t delay =
        wait.weight * std::min<uint64_t>(wait.sample.length.count(), longest_delay / wait.weight);
    profile.add(wait.sample, std::array<uint64_t, 2>{delay, wait.is_resumed ? 0 : wait.weight});
}

}  // namespace

bool waits_for_work(const Method& method) {
    // A part of the class's name, and the method's, in the pools of the JDK and Tomcat, of Jetty and of
    // Netty.
    constexpr std::pair<std::string_view, std::string_view> idle_methods[] = {
        {"/ThreadPoolExecutor;", "getTask"},
        {"/QueuedThreadPool", "idleJobPoll"},
        {"EventExecutor;", "takeTask"},
    };
    return (method.class_signature.ends_with("Synchronizer$ConditionObject;") &&
            method.name.starts_with("await")) ||
           (method.class_signature == "Ljava/lang/Object;" && method.name == "wait") ||
           std::ranges::any_of(idle_methods, [&](const auto& idle) {
               return contains(method.class_signature, idle.first) && method.name == idle.second;
           });
}

void AgentWaits::begin(uint64_t id, Wait wait) {
    if (const auto last = ended_.find(wait.sample.thread); wait.is_resumed && last != ended_.end() &&
                                                           end_of_wait(last->second) == wait.sample.time &&
                                                           wait.weight == 1 && last->second.weight == 1) {
        wait = last->second;
        ended_.erase(last);
    }
    open_[id] = wait;
}

void AgentWaits::end(uint64_t id, std::chrono::nanoseconds time, Profile& profile) {
    const auto open = open_.extract(id);
    if (!open) {
        return;
    }
    Wait& wait = open.mapped();
    // One that was joined with an earlier part has that part's length already.
    wait.sample.length = std::max(wait.sample.length, time - wait.sample.time);
    if (wait.sample.length.count() == 0) {
        return;
    }
    if (const auto [last, is_first] = ended_.try_emplace(wait.sample.thread, wait); !is_first) {
        add_lock_wait(std::exchange(last->second, wait), profile);
    }
}

void AgentWaits::settle(std::chrono::nanoseconds time, Profile& profile) {
    std::erase_if(ended_, [&](const auto& last) {
        const bool is_over = end_of_wait(last.second) < time;
        if (is_over) {
            add_lock_wait(last.second, profile);
        }
        return is_over;
    });
}

void AgentWaits::add_open(std::chrono::nanoseconds time, Profile& profile) const {
    for (auto [id, wait] : open_) {
        if (wait.sample.time < time) {
            wait.sample.length = time - wait.sample.time;
            add_lock_wait(wait, profile);
        }
    }
}

void AgentWaits::carry_over(std::chrono::nanoseconds time, Copier& copier) {
    for (auto& [id, wait] : open_) {
        if (wait.sample.time < time) {
            wait.sample.time = time;
            wait.sample.length = {};
            wait.is_resumed = true;
        }
        wait.sample = copier.sample(wait.sample);
    }
}

}  // namespace perf_java
