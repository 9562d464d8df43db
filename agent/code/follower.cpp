#include "agent/code/follower.h"

#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <cerrno>

#include "agent/code/code_events.h"
#include "agent/core/files.h"

namespace {

std::atomic<bool> this_copy_follows{false};

}  // namespace

/// Every version of the agent exports this, so that two in one JVM never write the same files.
extern "C" JNIEXPORT bool perf_java_is_following() {
    return this_copy_follows;
}

namespace perf_java::agent {
namespace {

using std::chrono::seconds;

/// Rewriting the map takes no more than this share of the time.
constexpr int map_cost_divisor = 500;

bool claim_following() {
    this_copy_follows = true;
    std::set<void*> followers;
    for (void* function : find_exports("perf_java_is_following")) {
        if (reinterpret_cast<bool (*)()>(function)()) {
            followers.insert(function);
        }
    }
    return followers.size() <= 1;
}

}  // namespace

Follower::~Follower() {
    this_copy_follows = false;
}

Outcome Follower::follow(const AgentOptions& options, Time since) {
    if (!has_started_) {
        if (!claim_following()) {
            return Failure{AgentStatus::other_follows,
                           "Another version of the agent already follows this JVM",
                           "Use its files, or run `perf-java map --unfollow` of that version."};
        }
        // The JVM's first list makes an id for each method, which it never frees. Made in a pass of their
        // own, they do not lie between the follower's data, whose pages can then be given back.
        replay_code({.picks = [](const Code&) { return false; }}, {});
        if (Outcome failure = read_all_code()) {
            return failure;
        }
    }
    notice_removed_files();
    const AgentOptions before = std::exchange(options_, options);
    const bool is_at_start_up = since != Time{};
    const bool has_moved = !has_started_ || options.folder != before.folder;
    Outcome failure = write_map();
    // At start-up there is nobody to tell. If an old map is in the way, the journal still names the samples.
    if (is_at_start_up) {
        failure.reset();
    }
    if (!failure && options.jitdump && (has_moved || !jitdump_.is_open())) {
        failure = jitdump_.begin(options.folder, options.map);
    }
    if (!failure && (has_moved || !journal_.is_open())) {
        failure =
            journal_.begin(options.folder, timeline_, is_at_start_up ? since : complete_at_, !has_moved);
    }
    if (failure) {
        options_ = before;
    }
    has_started_ = has_started_ || !failure;
    return failure;
}

Outcome Follower::read_all_code() {
    timeline_ = {};
    map_ = {};
    complete_at_ = now();
    map_is_stale_ = true;
    return replay_code({}, [&](CodeEvent&& event) { remember(event); });
}

void Follower::remember(CodeEvent& event) {
    map_.note_change(timeline_, event.code.start, event.code.end());
    if (!event.is_load) {
        timeline_.unload(event.time, event.code.start);
        return;
    }
    for (MethodRef& method : event.code.methods) {
        method = *methods_.insert(method).first;
    }
    timeline_.load(event.time, std::move(event.code));
}

void Follower::add(CodeEvent& event) {
    journal_.add(event);
    jitdump_.add(event);
    remember(event);
    map_is_stale_ = true;
}

void Follower::forget_unused() {
    timeline_.forget_before(Time::max());
    if (methods_.size() > methods_after_sweep_ * 5 / 4) {
        std::erase_if(methods_, [](const MethodRef& method) { return method.use_count() == 1; });
        methods_after_sweep_ = methods_.size();
    }
}

void Follower::take(Mail mail, Time time) {
    for (CodeEvent& event : mail.code) {
        add(event);
    }
    if (mail.dropped == 0) {
        complete_at_ = time;
    }
    journal_.flush(complete_at_);
    if (mail.dropped != 0) {
        journal_.end(JournalEnd::overflowed);
        read_all_code();
    }
    forget_unused();
    if (time >= next_look_at_files_) {
        notice_removed_files();
    }
    maintain_journal(time);
    if (map_is_stale_ && time >= next_map_) {
        write_map();
    }
}

void Follower::notice_removed_files() {
    next_look_at_files_ = now() + seconds{1};
    const auto is_gone = [](const std::string& path) {
        return access(path.c_str(), F_OK) != 0 && errno == ENOENT;
    };
    map_is_stale_ = map_is_stale_ || is_gone(map_path_in(options_.folder));
    if (is_gone(journal_path_in(options_.folder))) {
        journal_.end(JournalEnd::continued);
    }
}

void Follower::maintain_journal(Time time) {
    if ((journal_.is_open() && !journal_.is_full(options_.journal_bytes)) || time < next_journal_try_) {
        return;
    }
    if (journal_.begin(options_.folder, timeline_, complete_at_, true)) {
        journal_.end(JournalEnd::write_failed);
        journal_retry_delay_ = std::clamp<Time>(journal_retry_delay_ * 2, seconds{1}, seconds{60});
    } else {
        journal_retry_delay_ = {};
    }
    next_journal_try_ = now() + journal_retry_delay_;
}

Outcome Follower::write_map() {
    const Time start = thread_cpu_time();
    Outcome failure = write_map_file(options_.folder, map_text(options_.map));
    map_is_stale_ = failure.has_value();
    next_map_ =
        now() + std::clamp<Time>((thread_cpu_time() - start) * map_cost_divisor, seconds{1}, seconds{60});
    return failure;
}

void Follower::finish(JournalEnd reason) {
    // The JVM announces code from a queue, and does not empty that for us.
    const auto is_missing = [&](const Code& code) {
        const PlacedCode* known = timeline_.find(now(), code.start);
        // The timeline has a stub in pieces if others lie inside it.
        return known == nullptr ||
               (code.is_stub() ? !known->code.is_stub()
                               : known->code.start != code.start || known->code.size != code.size);
    };
    replay_code({.bytes = jitdump_.is_open(), .picks = is_missing}, [&](CodeEvent&& event) { add(event); });
    journal_.flush(now());
    write_map();
    jitdump_.end();
    journal_.end(reason);
}

std::vector<std::string> Follower::paths() const {
    return {map_path_in(options_.folder), journal_path_in(options_.folder),
            jitdump_.is_open() ? jitdump_.path() : std::string{}};
}

}  // namespace perf_java::agent
