#include "record/event_log.h"

#include <fmt/core.h>

#include <algorithm>

#include "formats/json_text.h"
#include "os/clock.h"
#include "os/error.h"
#include "os/text.h"
#include "profile/spelling.h"

namespace perf_java {
namespace {

constexpr std::chrono::seconds log_answer_timeout{30};

constexpr std::pair<std::string_view, Topic> log_topics[] = {{"thread", Topic::threads},
                                                             {"gc", Topic::gc},
                                                             {"class", Topic::classes},
                                                             {"compile", Topic::compilations}};

std::string_view name_of_log_topic(Topic topic) {
    const auto* found = std::ranges::find(log_topics, topic, [](auto entry) { return entry.second; });
    return found == std::end(log_topics) ? "other" : found->first;
}

}  // namespace

void choose_log_events(std::string_view list, LogOptions& options) {
    const std::string fix = "The events are jvm, thread, gc, class and compile.";
    options.jvm = false;
    options.topics = {};
    for (const std::string_view word : split(list, ", ")) {
        const auto* found = std::ranges::find(log_topics, word, [](auto entry) { return entry.first; });
        if (found != std::end(log_topics)) {
            options.topics.add(found->second);
        } else if (word == "jvm") {
            options.jvm = true;
        } else {
            throw UsageError{fmt::format("There is no event '{}'", word), fix};
        }
    }
    if (!options.jvm && options.topics.bits == 0) {
        throw UsageError{"--events names no event", fix};
    }
}

EventLog::EventLog(Fd connection, pid_t pid, bool is_starting, const LogOptions& options)
    : pid_{pid},
      options_{options},
      connection_{std::move(connection), std::bind_front(&EventLog::handle, this)} {
    if (options.jvm) {
        add(monotonic_now(), is_starting ? "jvm-start" : "jvm-attach", "", {});
    }
    connection_.send({.verb = Verb::subscribe, .topics = options.topics});
    connection_.await_answer(log_answer_timeout);
    complete_batch();
}

void EventLog::handle(const AgentMessage& message) {
    using std::to_string;
    const auto add_thread = [&](const ThreadName& thread, std::string_view event) {
        add(thread.time, event, fmt::format("{} (tid {})", thread.name, thread.tid),
            {{"tid", to_string(thread.tid)}, {"name", json_text(thread.name)}});
    };
    if (const auto* started = std::get_if<ThreadStart>(&message)) {
        add_thread(*started, "thread-start");
    } else if (const auto* ended = std::get_if<ThreadEnd>(&message)) {
        add_thread(*ended, "thread-end");
    } else if (const auto* pause = std::get_if<GcPause>(&message)) {
        add(pause->start, "gc-pause", fmt::format("{:.3f} ms", in_seconds(pause->length) * 1000),
            {{"length_ns", to_string(pause->length.count())}});
    } else if (const auto* load = std::get_if<ClassLoad>(&message)) {
        const std::string name = readable_class_name(load->class_signature, true);
        add(load->time, "class-load", name, {{"tid", to_string(load->tid)}, {"class", json_text(name)}});
    } else if (const auto* code = std::get_if<Compilation>(&message)) {
        const std::string name = readable_name({code->class_signature, code->name}, true);
        add(code->time, "compile",
            fmt::format("{}{}, {} bytes, {} inlined", name, code->signature, with_commas(code->size),
                        code->inlined_count),
            {{"method", json_text(name)},
             {"signature", json_text(code->signature)},
             {"address", fmt::format("\"{:#x}\"", code->address)},
             {"size", to_string(code->size)},
             {"inlined", to_string(code->inlined_count)}});
    } else if (const auto* lost = std::get_if<Dropped>(&message)) {
        const std::string_view kind = name_of_log_topic(lost->topic);
        add(std::max(last_tick_, options_.origin), "dropped",
            fmt::format("{} {} events", with_commas(lost->count), kind),
            {{"kind", json_text(kind)}, {"count", to_string(lost->count)}});
    } else if (const auto* exit = std::get_if<JvmExit>(&message); exit != nullptr && options_.jvm) {
        add(exit->time, "jvm-end", "", {{"orderly", "true"}});
    } else if (const auto* tick = std::get_if<Tick>(&message)) {
        last_tick_ = tick->time;
        complete_batch();
    }
}

void EventLog::add(std::chrono::nanoseconds time, std::string_view event, const std::string& words,
                   const Details& details) {
    const double seconds = in_seconds(time - options_.origin);
    if (!options_.json) {
        const std::string line =
            fmt::format("{:11.6f} {:7} {:<12} {}", seconds, pid_, event, clean_name(words));
        batch_.push_back({time, line.substr(0, line.find_last_not_of(' ') + 1) + '\n'});
        return;
    }
    std::string line = fmt::format(R"({{"time":{:.6f},"monotonic_ns":{},"pid":{},"event":"{}")", seconds,
                                   time.count(), pid_, event);
    for (const auto& [name, value] : details) {
        line += fmt::format(R"(,"{}":{})", name, value);
    }
    batch_.push_back({time, line + "}\n"});
}

void EventLog::complete_batch() {
    std::ranges::stable_sort(batch_, {}, &Line::time);
    for (const Line& line : std::exchange(batch_, {})) {
        lines_ += line.text;
    }
}

std::string EventLog::take_lines() {
    connection_.receive();
    if (is_open() && !connection_.is_open()) {
        if (connection_.was_cut()) {
            add(monotonic_now(), "jvm-end", "killed, or the log was not read for too long",
                {{"orderly", "false"}});
        }
        complete_batch();
        connection_.close();
    }
    return std::exchange(lines_, {});
}

std::string EventLog::finish() {
    if (connection_.is_open()) {
        connection_.send({.verb = Verb::sync});
        connection_.await_answer(log_answer_timeout);
    }
    std::string lines = take_lines();
    connection_.close();
    return lines;
}

}  // namespace perf_java
