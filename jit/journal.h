#pragma once

#include <chrono>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "jit/code_timeline.h"

/// The file in which a following agent notes each load and unload. docs/journal.md has the format.
namespace perf_java {

/// "perf-PID.journal", beside the map. `pid` is the one that the JVM sees.
std::string journal_name(uint32_t pid);
/// Where a journal goes when it is full: "perf-PID.journal.old". Read that one first, if it is there.
std::string older_journal_name(uint32_t pid);

enum class JournalEnd : uint8_t {
    /// Still being written, or its JVM was killed.
    open,
    jvm_exited,
    unfollowed,
    /// The next file goes on from here.
    continued,
    /// Later events are missing, usually because the disk was full.
    write_failed,
    /// Later events are missing, because they came faster than the agent could take them.
    overflowed,
};

struct JournalHeader {
    static constexpr size_t size = 80;
    static constexpr std::chrono::seconds heartbeat{1};

    /// As the JVM sees it.
    uint32_t pid = 0;
    /// As in /proc/PID/stat and /proc/sys/kernel/random/boot_id. With `pid`, they name one process for good.
    uint64_t start_ticks = 0;
    std::string boot_id;
    /// On CLOCK_MONOTONIC. The file opens with all the code that was there at `begin`.
    std::chrono::nanoseconds begin{};
    /// The file is complete up to here. While it is `open`, the agent moves this on every `heartbeat`.
    std::optional<std::chrono::nanoseconds> end;
    JournalEnd reason = JournalEnd::open;

    bool operator==(const JournalHeader&) const = default;
};

std::string encode_journal_header(const JournalHeader& header);
/// Nothing unless `bytes` begin with a header of a version that this release reads.
std::optional<JournalHeader> decode_journal_header(std::string_view bytes);

enum class JournalStatus : uint8_t {
    whole,
    /// It ends inside a record, as after `kill -9` or while it is being written. All before that was read.
    cut,
    /// A record makes no sense. All before it was read.
    damaged,
    not_a_journal,
    /// A later release wrote it.
    newer_version,
};

/// What one process's journal files say.
struct Journal {
    /// Adds a file's content. A file of another process than those before it replaces them.
    JournalStatus read(std::string_view bytes);

    /// Whether the agent was following at `time`. At any other time the timeline is a guess, as a map is.
    /// The journal of a JVM that was killed covers a few heartbeats past its last, and so cannot name the
    /// code of a later process with its pid.
    bool covers(std::chrono::nanoseconds time) const;

    /// One for each file read, oldest first.
    std::vector<JournalHeader> files;
    CodeTimeline timeline;
};

}  // namespace perf_java
