#include "attach/load/agent_session.h"

#include <fmt/core.h>

#include "os/clock.h"

namespace perf_java {

AgentSession::AgentSession(Fd connection, const AgentSessionOptions& options)
    : connection_{std::move(connection), std::bind_front(&AgentSession::handle, this)} {
    if (options.only_new_code) {
        timeline_.expect_unknown_code();
    }
    connection_.send({.verb = Verb::subscribe,
                      .topics = {Topic::code, Topic::threads, Topic::gc},
                      .hold_at_exit = options.hold_at_exit,
                      .only_new_code = options.only_new_code});
}

void AgentSession::handle(const AgentMessage& message) {
    constexpr size_t most_untaken_pauses = 1'000'000;
    if (const auto* tick = std::get_if<Tick>(&message)) {
        last_tick_ = tick->time;
        forget_ended_threads();
    } else if (const auto* named = std::get_if<ThreadName>(&message)) {
        threads_[named->tid] = *named;
    } else if (const auto* started = std::get_if<ThreadStart>(&message)) {
        threads_[started->tid] = *started;
    } else if (const auto* ended = std::get_if<ThreadEnd>(&message)) {
        threads_[ended->tid] = *ended;
        ended_threads_.push_back({ended->time, ended->tid});
    } else if (const auto* pause = std::get_if<GcPause>(&message);
               pause != nullptr && pauses_.size() < most_untaken_pauses) {
        pauses_.push_back(*pause);
    } else if (const auto* lost = std::get_if<Dropped>(&message);
               lost != nullptr && !warned_of_.has(lost->topic)) {
        warned_of_.add(lost->topic);
        warnings_.push_back(fmt::format("The agent could not keep up, so some {}",
                                        lost->topic == Topic::code ? "compiled code may have wrong names"
                                        : lost->topic == Topic::gc ? "GC pauses are missing"
                                                                   : "thread names are missing"));
    } else if (const auto* code = std::get_if<Record>(&message);
               code != nullptr && !decoder_.apply(*code, timeline_) && connection_.is_open()) {
        warnings_.emplace_back("The agent sent damaged data, so later code may have wrong names");
        connection_.close();
    }
}

void AgentSession::forget_ended_threads() {
    constexpr std::chrono::minutes life_of_ended_thread{1};
    for (; !ended_threads_.empty() && ended_threads_.front().time + life_of_ended_thread < last_tick_;
         ended_threads_.pop_front()) {
        const ThreadName& end = ended_threads_.front();
        if (const auto thread = threads_.find(end.tid);
            thread != threads_.end() && thread->second.time == end.time) {
            threads_.erase(thread);
        }
    }
}

bool AgentSession::pump() {
    connection_.receive();
    return connection_.is_open();
}

void AgentSession::catch_up(std::chrono::nanoseconds timeout) {
    const auto start = monotonic_now();
    if (connection_.is_open()) {
        connection_.send({.verb = Verb::sync});
    }
    while (complete_until() < start) {
        const auto left = start + timeout - monotonic_now();
        if (left.count() <= 0) {
            warnings_.emplace_back("The agent stopped answering, so the newest code may have no names");
            return;
        }
        connection_.receive(left);
    }
}

std::chrono::nanoseconds AgentSession::complete_until() const {
    // How long after code begins to run the JVM has nearly always announced it.
    constexpr std::chrono::milliseconds announcement_lag{250};
    return connection_.is_open() ? std::max<std::chrono::nanoseconds>(last_tick_ - announcement_lag, {})
                                 : std::chrono::nanoseconds::max();
}

std::string AgentSession::thread_name(pid_t tid) const {
    const auto thread = threads_.find(tid);
    return thread == threads_.end() ? std::string{} : clean_name(thread->second.name);
}

}  // namespace perf_java
