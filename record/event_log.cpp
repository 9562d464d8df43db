#include "record/event_log.h"

#include <fmt/core.h>

#include <algorithm>

#include "jit/method.h"
#include "os/clock.h"
#include "os/error.h"
#include "os/text.h"

namespace perf_java {
namespace {

constexpr std::chrono::seconds log_answer_timeout{30};

constexpr std::pair<std::string_view, Topic> log_topics[] = {{"thread", Topic::threads},
                                                             {"gc", Topic::gc},
                                                             {"class", Topic::classes},
                                                             {"compile", Topic::compilations}};

/// A clean name has no control characters, which leaves two to escape.
std::string clean_json_string(std::string_view text) {
    std::string json = "\"";
    for (const char letter : clean_name(text)) {
        if (letter == '"' || letter == '\\') {
            json += '\\';
        }
        json += letter;
    }
    return json + '"';
}

std::string_view name_of_log_topic(uint64_t topic) {
    const auto* found =
        std::ranges::find(log_topics, static_cast<Topic>(topic), [](auto entry) { return entry.second; });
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
      connection_{std::move(connection), [this](Record record) { handle(record); }} {
    if (options.jvm) {
        add(monotonic_now(), is_starting ? "jvm-start" : "jvm-attach", "", {});
    }
    connection_.send({.verb = Verb::subscribe, .topics = options.topics});
    connection_.await_answer(log_answer_timeout);
    complete_batch();
}

void EventLog::handle(Record record) {
    FieldReader& fields = record.fields;
    switch (record.type) {
        case RecordType::thread_start:
        case RecordType::thread_end:
            add_thread(record);
            break;
        case RecordType::gc_pause: {
            const auto start = fields.time();
            const auto length = fields.time();
            add(start, "gc-pause", fmt::format("{:.3f} ms", in_seconds(length) * 1000),
                {{"length_ns", std::to_string(length.count())}});
            break;
        }
        case RecordType::class_load: {
            const auto time = fields.time();
            const uint64_t tid = fields.number();
            const std::string name = readable_class_name(fields.text(), true);
            add(time, "class-load", name, {{"tid", std::to_string(tid)}, {"class", clean_json_string(name)}});
            break;
        }
        case RecordType::compilation:
            add_compilation(fields);
            break;
        case RecordType::dropped: {
            const std::string_view kind = name_of_log_topic(fields.number());
            const uint64_t count = fields.number();
            add(std::max(last_tick_, options_.origin), "dropped",
                fmt::format("{} {} events", with_commas(count), kind),
                {{"kind", clean_json_string(kind)}, {"count", std::to_string(count)}});
            break;
        }
        case RecordType::jvm_exit:
            if (options_.jvm) {
                add(fields.time(), "jvm-end", "", {{"orderly", "true"}});
            }
            break;
        case RecordType::tick:
            last_tick_ = fields.time();
            complete_batch();
            break;
        default:
            break;
    }
}

void EventLog::add_thread(Record record) {
    const auto time = record.fields.time();
    const uint64_t tid = record.fields.number();
    const std::string_view name = record.fields.text();
    add(time, record.type == RecordType::thread_start ? "thread-start" : "thread-end",
        fmt::format("{} (tid {})", name, tid),
        {{"tid", std::to_string(tid)}, {"name", clean_json_string(name)}});
}

void EventLog::add_compilation(FieldReader fields) {
    const auto time = fields.time();
    const std::string address = fmt::format("{:#x}", fields.number());
    const uint64_t size = fields.number();
    const Method method{std::string{fields.text()}, std::string{fields.text()}, std::string{fields.text()}};
    const uint64_t inlined = fields.number();
    const std::string name = readable_name(method, true);
    add(time, "compile",
        fmt::format("{}{}, {} bytes, {} inlined", name, method.signature, with_commas(size), inlined),
        {{"method", clean_json_string(name)},
         {"signature", clean_json_string(method.signature)},
         {"address", clean_json_string(address)},
         {"size", std::to_string(size)},
         {"inlined", std::to_string(inlined)}});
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
