#include "attach/load/agent_session.h"

#include <fmt/core.h>

#include <deque>
#include <unordered_map>

#include "attach/load/agent_connection.h"
#include "jit/code_records.h"
#include "os/clock.h"

namespace perf_java {

struct AgentSession::State {
    /// How long after code begins to run the JVM has nearly always announced it.
    static constexpr std::chrono::milliseconds announcement_lag{250};
    static constexpr std::chrono::minutes life_of_ended_thread{1};
    static constexpr size_t most_untaken_pauses = 1'000'000;

    struct NamedThread {
        std::string name;
        std::chrono::nanoseconds time{};
    };

    explicit State(Fd socket) : connection{std::move(socket), [this](Record record) { handle(record); }} {}

    void handle(Record record) {
        FieldReader& fields = record.fields;
        switch (record.type) {
            case RecordType::tick:
                last_tick = fields.time();
                forget_ended_threads();
                break;
            case RecordType::thread_name:
            case RecordType::thread_start:
            case RecordType::thread_end:
                name_thread(record);
                break;
            case RecordType::gc_pause:
                if (pauses.size() < most_untaken_pauses) {
                    pauses.push_back({fields.time(), fields.time()});
                }
                break;
            case RecordType::dropped:
                note_dropped(fields);
                break;
            default:
                if (!decoder.apply(record, timeline) && connection.is_open()) {
                    warnings.emplace_back("The agent sent damaged data, so later code may have wrong names");
                    connection.close();
                }
        }
    }

    void name_thread(Record record) {
        const auto time = record.fields.time();
        const auto tid = static_cast<pid_t>(record.fields.number(INT32_MAX));
        threads[tid] = {clean_name(record.fields.text()), time};
        if (record.type == RecordType::thread_end) {
            ended_threads.emplace_back(tid, time);
        }
    }

    void forget_ended_threads() {
        while (!ended_threads.empty() && ended_threads.front().second + life_of_ended_thread < last_tick) {
            const auto [tid, end] = ended_threads.front();
            if (const auto thread = threads.find(tid);
                thread != threads.end() && thread->second.time == end) {
                threads.erase(thread);
            }
            ended_threads.pop_front();
        }
    }

    void note_dropped(FieldReader& fields) {
        const auto topic = static_cast<Topic>(fields.index(topic_count));
        if (!warned_of.has(topic)) {
            warned_of.add(topic);
            warnings.push_back(fmt::format("The agent could not keep up, so some {}",
                                           topic == Topic::code ? "compiled code may have wrong names"
                                           : topic == Topic::gc ? "GC pauses are missing"
                                                                : "thread names are missing"));
        }
    }

    AgentConnection connection;
    CodeDecoder decoder;
    CodeTimeline timeline;
    std::chrono::nanoseconds last_tick{};
    std::unordered_map<pid_t, NamedThread> threads;
    std::deque<std::pair<pid_t, std::chrono::nanoseconds>> ended_threads;
    std::vector<GcPause> pauses;
    std::vector<std::string> warnings;
    Topics warned_of;
};

AgentSession::AgentSession(Fd connection, const AgentSessionOptions& options)
    : state_{std::make_unique<State>(std::move(connection))} {
    if (options.only_new_code) {
        state_->timeline.expect_unknown_code();
    }
    state_->connection.send({.verb = Verb::subscribe,
                             .topics = {Topic::code, Topic::threads, Topic::gc},
                             .hold_at_exit = options.hold_at_exit,
                             .only_new_code = options.only_new_code});
}

AgentSession::~AgentSession() = default;

void AgentSession::wait_until_ready(std::chrono::nanoseconds timeout) {
    state_->connection.await_answer(timeout);
}

bool AgentSession::pump() {
    state_->connection.receive();
    return state_->connection.is_open();
}

void AgentSession::catch_up(std::chrono::nanoseconds timeout) {
    const auto start = monotonic_now();
    if (state_->connection.is_open()) {
        state_->connection.send({.verb = Verb::sync});
    }
    while (complete_until() < start) {
        const auto left = start + timeout - monotonic_now();
        if (left.count() <= 0) {
            state_->warnings.emplace_back(
                "The agent stopped answering, so the newest code may have no names");
            return;
        }
        state_->connection.receive(left);
    }
}

bool AgentSession::was_cut() const {
    return state_->connection.was_cut();
}

void AgentSession::close() {
    state_->connection.close();
}

int AgentSession::fd() const {
    return state_->connection.fd();
}

std::chrono::nanoseconds AgentSession::complete_until() const {
    if (!state_->connection.is_open()) {
        return std::chrono::nanoseconds::max();
    }
    return std::max<std::chrono::nanoseconds>(state_->last_tick - State::announcement_lag, {});
}

CodeTimeline& AgentSession::timeline() {
    return state_->timeline;
}

std::string AgentSession::thread_name(pid_t tid) const {
    const auto thread = state_->threads.find(tid);
    return thread == state_->threads.end() ? std::string{} : thread->second.name;
}

std::vector<GcPause> AgentSession::take_gc_pauses() {
    return std::exchange(state_->pauses, {});
}

std::vector<std::string> AgentSession::take_warnings() {
    return std::exchange(state_->warnings, {});
}

}  // namespace perf_java
