#include "stacks/thread_namer.h"

#include <algorithm>

#include "profile/spelling.h"

namespace perf_java {

namespace {

/// A program may make a thread or a name for each request, and a recording's memory must not grow with them
/// for ever.
constexpr size_t most_distinct_threads = 100'000;

}  // namespace

bool ThreadNamer::has_overflowed() const {
    return tables_.threads().size() > most_distinct_threads;
}

std::string ThreadNamer::group_of(std::string_view name, std::string_view last_resort) const {
    return tables_.threads().size() < 2 * most_distinct_threads ? thread_group_name(name)
                                                                : std::string{last_resort};
}

ThreadId ThreadNamer::id_of_virtual(pid_t pid, const hotspot::ThreadIdentity& identity) {
    const std::pair key{pid, identity.virtual_id};
    const auto known = virtual_threads_.find(key);
    if (known != virtual_threads_.end() &&
        (!identity.name || *identity.name == tables_.text(tables_.threads()[known->second].name))) {
        return known->second;
    }
    const std::string name = identity.name.value_or("");
    if (has_overflowed()) {
        return tables_.intern(Thread{pid, -1, tables_.intern(group_of(name, "")), true});
    }
    const ThreadId id = tables_.intern(Thread{pid, identity.virtual_id, tables_.intern(name), true});
    if (identity.virtual_id >= 0) {
        virtual_threads_[key] = id;
    }
    return id;
}

void ThreadNamer::ask_for_name(RecordedThread& thread, uint64_t time) const {
    constexpr uint64_t shortest_gap = 100'000'000;
    constexpr uint64_t longest_gap = 1'000'000'000;
    const JavaSource* source = thread.process->code.source.get();
    if (source == nullptr || !source->thread_name || time < thread.next_question) {
        return;
    }
    if (std::optional<std::string> name =
            source->thread_name({thread.tid, std::chrono::nanoseconds{time}, thread.name,
                                 std::chrono::nanoseconds{thread.renamed_at}})) {
        thread.full_name = std::move(*name);
        return;
    }
    // A JVM that is starting or collecting may not have the name at the first question.
    thread.gap_between_questions = std::clamp(2 * thread.gap_between_questions, shortest_gap, longest_gap);
    thread.next_question = time + thread.gap_between_questions;
}

ThreadId ThreadNamer::id_of(RecordedThread& thread, uint64_t time, const hotspot::ThreadIdentity& identity) {
    const pid_t pid = thread.process->pid;
    const SavedNames::ThreadName* saved =
        modules_.saved_names() != nullptr ? modules_.saved_names()->thread_at(thread.tid, time) : nullptr;
    if (saved != nullptr && saved->virtual_id) {
        return id_of_virtual(pid, {saved->name, true, *saved->virtual_id});
    }
    if (identity.is_virtual) {
        return id_of_virtual(pid, identity);
    }
    if (saved != nullptr || identity.name) {
        thread.full_name = saved != nullptr ? saved->name : *identity.name;
        thread.was_sighted = true;
    } else if (!thread.was_sighted) {
        ask_for_name(thread, time);
    }
    if (thread.id != 0 && !thread.full_name.empty() &&
        thread.full_name == tables_.text(tables_.threads()[thread.id].name)) {
        return thread.id;
    }
    std::string name = thread.full_name;
    if (name.empty()) {
        name = !thread.name.empty() ? thread.name : fmt::format(":{}", thread.tid);
        if (thread.id != 0 && name == thread.name_of_id) {
            return thread.id;
        }
        thread.name_of_id = name;
        name = keeps_kernel_names_ ? name : jvm_thread_name(name);
    } else {
        thread.name_of_id.clear();
    }
    return thread.id = tables_.intern(has_overflowed()
                                          ? Thread{pid, -1, tables_.intern(group_of(name, "[other threads]"))}
                                          : Thread{pid, thread.tid, tables_.intern(name)});
}

}  // namespace perf_java
