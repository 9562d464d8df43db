#pragma once

#include <string>

#include "agent/core/mailbox.h"
#include "jit/journal.h"

namespace perf_java::agent {

/// Writes the journal. Each file opens with all the code there is, so it can be read without those before it.
class JournalFile {
public:
    /// Begins a file with the current code of `timeline`, which was complete at `time`. With `keep_older`,
    /// the file that is there becomes the older one. Otherwise both are replaced.
    Outcome begin(const std::string& folder, const CodeTimeline& timeline, Time time, bool keep_older);
    /// Does nothing unless it is open.
    void add(const CodeEvent& event);
    /// Writes what was added, which is all that happened before `time`. A failure ends the file.
    void flush(Time time);
    /// Notes in the header why the file ends at the time of the last flush. That needs no free space.
    void end(JournalEnd reason);

    bool is_open() const { return static_cast<bool>(file_); }
    /// Whether its history is longer than `limit`, and than its opening list of code.
    bool is_full(uint64_t limit) const { return history_size_ > std::max(limit, opening_size_); }

private:
    /// If this fails, the header claims less than the file has.
    bool rewrite_header();

    Descriptor file_;
    JournalHeader header_;
    CodeEncoder encoder_;
    std::string unwritten_;
    Time flushed_until_{};
    uint64_t opening_size_ = 0;
    uint64_t history_size_ = 0;
};

std::string journal_path_in(const std::string& folder);

}  // namespace perf_java::agent
