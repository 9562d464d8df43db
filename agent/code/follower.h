#pragma once

#include <set>
#include <string>
#include <vector>

#include "agent/code/jitdump_file.h"
#include "agent/code/journal_file.h"
#include "jit/kept_map.h"

namespace perf_java::agent {

/// Keeps the map fresh, and writes the journal and the jitdump, for as long as it lives. The source of code
/// must be on all that time. After a failed write it goes on, and tries again later.
class Follower {
public:
    Follower() = default;
    Follower(const Follower&) = delete;
    Follower& operator=(const Follower&) = delete;
    ~Follower();

    /// The first call starts it. A later one changes its options. `since` is as in `AgentRequest`.
    Outcome follow(const AgentOptions& options, Time since);
    bool has_started() const { return has_started_; }
    /// Takes the events from the mailbox, which are all that happened before `time`.
    void take(Mail mail, Time time);
    /// Writes the map once more, and ends the other files.
    void finish(JournalEnd reason);

    std::string map_text(const MapOptions& options) { return map_.text(timeline_, options); }
    /// The map, the journal, and the jitdump or an empty text.
    std::vector<std::string> paths() const;

private:
    struct ByContent {
        bool operator()(const MethodRef& left, const MethodRef& right) const { return *left < *right; }
    };

    Outcome read_all_code();
    void remember(CodeEvent& event);
    void add(CodeEvent& event);
    void forget_unused();
    /// /tmp gets cleaned, and a JVM can run for months.
    void notice_removed_files();
    void maintain_journal(Time time);
    Outcome write_map();

    AgentOptions options_;
    bool has_started_ = false;
    CodeTimeline timeline_;
    KeptMap map_;
    Time complete_at_{};
    /// So that a method is in memory once, however often it is inlined.
    std::set<MethodRef, ByContent> methods_;
    size_t methods_after_sweep_ = 0;
    JournalFile journal_;
    Time next_journal_try_{};
    Time journal_retry_delay_{};
    JitdumpFile jitdump_;
    bool map_is_stale_ = false;
    Time next_map_{};
    Time next_look_at_files_{};
};

}  // namespace perf_java::agent
