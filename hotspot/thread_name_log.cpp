#include "hotspot/thread_name_log.h"

#include <algorithm>
#include <vector>

#include "os/clock.h"
#include "os/process_status.h"

namespace perf_java::hotspot {

using namespace std::chrono_literals;

/// A name that lasts for less than this may be missed.
constexpr std::chrono::nanoseconds close_look_gap = 10ms;

void ThreadNameLog::Name::see_again(Time time) {
    if (time - seen.until > close_look_gap) {
        longest_gap = std::max(longest_gap, time - seen.until);
        last_gap_end = time;
    }
    seen.until = time;
}

bool ThreadNameLog::Name::may_hide_another(const NameQuestion& question) const {
    return question.renamed_at > seen.from + close_look_gap && question.time < last_gap_end &&
           question.time - question.renamed_at < longest_gap;
}

void ThreadNameLog::note_inner_ids() {
    for (const pid_t tid : thread_ids_of(pid_)) {
        if (const auto id = inner_ids_.contains(tid) ? std::nullopt : innermost_id(pid_, tid)) {
            const std::scoped_lock lock{mutex_};
            inner_ids_[tid] = *id;
        }
    }
}

void ThreadNameLog::read_name(uint64_t id, Entry& entry) {
    const Time before = monotonic_now();
    std::string text = threads_.name(entry.thread);
    // The thread may have ended meanwhile, and left its place to the next.
    if (text.empty() || threads_.id_of(entry.thread) != id) {
        entry.reference = 0;
        ++entry.failed_reads;
        return;
    }
    entry.failed_reads = 0;
    entry.last_use = before;
    const std::scoped_lock lock{mutex_};
    if (!entry.names.empty() && entry.names.back().text == text) {
        entry.names.back().see_again(before);
        return;
    }
    if (!entry.names.empty()) {
        restless_[id] = before;
    }
    entry.names.push_back({std::move(text), {before, before}});
    while (entry.names.front().seen.until < before - 10s) {
        entry.names.pop_front();
    }
}

bool ThreadNameLog::look_for_new() {
    const Time now = monotonic_now();
    if (!heap_.is_ready()) {
        return true;
    }
    if (now >= next_forgetting_) {
        next_forgetting_ = now + 30s;
        const std::scoped_lock lock{mutex_};
        std::erase_if(entries_, [&](const auto& entry) { return entry.second.last_use < now - 30s; });
        std::erase_if(inner_ids_, [&](const auto& ids) { return !entries_.contains(ids.second); });
    }
    bool has_new = false;
    threads_.visit_newest_first([&](uint64_t id, uint64_t thread) {
        const auto known = entries_.find(id);
        if (id == 0 || (known != entries_.end() && known->second.thread == thread)) {
            return id == 0;
        }
        std::unique_lock lock{mutex_};
        Entry& entry = entries_[id] = {.thread = thread, .last_use = now};
        lock.unlock();
        read_name(id, entry);
        return has_new = true;
    });
    if (threads_.has_own_ids() && has_new) {
        note_inner_ids();
    }
    return has_new;
}

void ThreadNameLog::look_at(std::span<const uint64_t> ids) {
    std::vector<uint64_t> threads;
    std::ranges::transform(ids, std::back_inserter(threads),
                           [&](uint64_t id) { return entries_.at(id).thread; });
    const Time before = monotonic_now();
    const std::vector<uint64_t> references = threads_.raw_fields(threads, heap_.paths().name);
    for (size_t index = 0; index < ids.size(); ++index) {
        Entry& entry = entries_.at(ids[index]);
        if (std::exchange(entry.reference, references[index]) != references[index] || entry.reference == 0) {
            read_name(ids[index], entry);
        } else {
            const std::scoped_lock lock{mutex_};
            entry.last_use = before;
            entry.names.back().see_again(before);
        }
    }
}

void ThreadNameLog::look_at_all() {
    // A name cannot be read during a collection either.
    constexpr int failures_of_an_ended_thread = 4;
    std::vector<uint64_t> ids;
    for (const auto& [id, entry] : entries_) {
        if (entry.failed_reads < failures_of_an_ended_thread) {
            ids.push_back(id);
        }
    }
    if (!ids.empty() && heap_.collection_count()) {
        look_at(ids);
    }
}

bool ThreadNameLog::look_at_restless() {
    if (const uint64_t id = doubted_.exchange(0); id != 0) {
        restless_[id] = monotonic_now();
    }
    std::erase_if(restless_, [this, since = monotonic_now() - 5s](const auto& entry) {
        return entry.second < since || !entries_.contains(entry.first);
    });
    std::vector<uint64_t> ids;
    for (const auto& [id, time] : restless_) {
        if (entries_.at(id).failed_reads == 0) {
            ids.push_back(id);
        }
    }
    if (!ids.empty()) {
        look_at(ids);
    }
    return !ids.empty();
}

std::optional<std::string> ThreadNameLog::name(const NameQuestion& question) const {
    const std::scoped_lock lock{mutex_};
    const auto inner = inner_ids_.find(question.tid);
    const auto found = entries_.find(!threads_.has_own_ids()     ? question.tid
                                     : inner != inner_ids_.end() ? inner->second
                                                                 : 0);
    if (found == entries_.end() || found->second.names.empty()) {
        return std::nullopt;
    }
    const std::deque<Name>& names = found->second.names;
    const auto after =
        std::ranges::upper_bound(names, question.time, {}, [](const Name& name) { return name.seen.from; });
    const Name* earlier = after != names.begin() ? &*std::prev(after) : nullptr;
    const Name* later = after != names.end() ? &*after : nullptr;
    if (question.renamed_at == 0ns) {
        const bool is_in_between =
            earlier != nullptr && later != nullptr && earlier->seen.until < question.time;
        return is_in_between ? "" : (earlier != nullptr ? earlier : later)->text;
    }
    if (earlier != nullptr && earlier->may_hide_another(question)) {
        doubted_ = found->first;
        return "";
    }
    const auto fits = [&](const Name* name) {
        return name != nullptr && is_kernel_name_of(question.kernel_name, name->text);
    };
    // The kernel's record tells when the name changed, even if its 15 bytes did not.
    if (earlier != nullptr && earlier->seen.until >= question.renamed_at && (fits(earlier) || !fits(later))) {
        return later == nullptr || question.time <= earlier->seen.until || fits(earlier) ? earlier->text : "";
    }
    // Further off, the thread may have had another name in between that begins alike.
    const bool is_near =
        later != nullptr && (later->seen.from - question.time < close_look_gap || names.size() == 1);
    // A thread is listed a moment before it first gives the kernel its name.
    const bool is_first_name =
        names.size() == 1 && question.renamed_at - names.front().seen.from < close_look_gap;
    return fits(later) && is_near ? later->text : fits(earlier) && is_first_name ? earlier->text : "";
}

}  // namespace perf_java::hotspot
