#pragma once

#include <sys/types.h>

#include <chrono>
#include <future>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "jit/journal.h"
#include "os/process_status.h"
#include "stacks/symbols/symbol_table.h"

namespace perf_java {

/// The journal and the map that a process has left in /tmp. Each is read when it is first needed.
///
/// While a process in a container lives, its own /tmp comes before the host's.
class JitFiles {
public:
    /// `start` is when the process began, or 0 if the recording does not say.
    JitFiles(pid_t pid, std::chrono::nanoseconds start);

    /// Null unless a journal of this very process covers `time`.
    const CodeTimeline* timeline_at(std::chrono::nanoseconds time, bool is_monotonic_clock);
    /// The same question, which reads no file.
    bool is_known_to_cover(std::chrono::nanoseconds time) const { return journal_ && journal_->covers(time); }
    const SymbolTable& map();
    /// Begins to read the map on another thread, for a sample at `time`. Unless `map` follows, it has no
    /// effect.
    void prepare_map(std::chrono::nanoseconds time);
    /// The path that perf prints as the module.
    const std::string& map_path() const { return map_path_; }

    /// Forgets the files if one has been written since it was read, and says whether it did.
    bool forget_if_changed();

    /// What is wrong with the names that were given.
    std::vector<std::string> warnings() const;

private:
    struct TmpOfProcess {
        std::string root;
        pid_t pid;
    };

    std::vector<TmpOfProcess> tmp_folders() const;
    std::optional<ProcessStatus> sampled_process() const;
    std::optional<std::string> read_in_tmp(const std::string& root, const std::string& name);
    std::string state_of_files() const;
    void read_journal();
    bool is_of_this_process(const JournalHeader& file) const;

    pid_t pid_;
    std::chrono::nanoseconds start_;
    /// The time that `timeline_at` was last asked for.
    std::chrono::nanoseconds sample_time_ = std::chrono::nanoseconds::max();
    std::string map_path_;
    std::string state_when_read_;
    std::optional<SymbolTable> map_;
    /// Gives a twin of this object that has read the map.
    std::future<std::unique_ptr<JitFiles>> prepared_;
    std::optional<Journal> journal_;
    bool has_checked_owner_ = false;
    /// Why samples got their names from the map although there is a journal.
    std::string journal_problem_;
    /// Why a file that is there was not read.
    std::string refused_file_;
    bool is_journal_damaged_ = false;
};

}  // namespace perf_java
