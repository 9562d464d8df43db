#pragma once

#include <linux/perf_event.h>

#include <map>
#include <set>

#include "record/record_options.h"
#include "record/samplers/code_mappings.h"
#include "record/samplers/snapshot_file.h"
#include "record/samplers/snapshot_inbox.h"

namespace perf_java {

/// What our own samplers share: from snapshots to typed records in the order of time, with the names and
/// mappings that perf would have told.
class SnapshotSource : public SampleSource {
public:
    void give_until(std::chrono::nanoseconds time) override;
    void give_rest() override { give_until(std::chrono::nanoseconds::max()); }
    ChainWriter* chain_writer() override { return file_ ? &file_->chains() : nullptr; }
    std::vector<std::string> warnings() const override { return {warnings_.begin(), warnings_.end()}; }
    void forget_warnings() override { warnings_.clear(); }

protected:
    /// `counter` is what perf would sample for this event. Throws at once if `data_path` cannot be written.
    SnapshotSource(const RecordOptions& options, const perf_event_attr& counter);

    /// From now on the process's mappings are read from /proc.
    void follow_mappings(pid_t pid, std::chrono::nanoseconds closely_for = {});
    void forget_mappings(pid_t pid) { mappings_.erase(pid); }
    void hold(std::vector<Snapshot> snapshots);
    /// The record's views must point into `bytes`.
    void hold(const RawRecord& record, std::unique_ptr<std::string> bytes = {});
    /// Gives a record at once, out of turn. Its time is 0, or in the past.
    void give(const RawRecord& record);
    /// Gives the record of a snapshot whose turn has come.
    virtual void give_snapshot(const Snapshot& /*snapshot*/, RawRecord& record) { give(record); }
    /// The same as `give` for a look, after the thread's name.
    void give_look(const LookRecord& look);

    void warn(const std::string& line) { warnings_.insert(line); }

private:
    struct Held {
        RawRecord record;
        std::unique_ptr<std::string> bytes;
        std::unique_ptr<Snapshot> snapshot;
    };
    struct SeenThread {
        std::string name;
        uint64_t last_time = 0;
    };
    /// What a RawSample points to.
    struct SampleParts {
        Registers registers;
        std::vector<unwind::StackMemory::Piece> pieces;
    };

    void hold_new_mappings(pid_t pid, uint64_t library_pages = 0);
    static RawSample sample_of(const Snapshot& snapshot, SampleParts& parts);
    void note_name(pid_t pid, pid_t tid, std::string_view name, uint64_t time);
    void forget_ended_threads(uint64_t time);

    std::optional<SnapshotFile> file_;
    std::map<pid_t, CodeMappings> mappings_;
    std::vector<Held> held_;
    std::set<std::string> warnings_;
    /// By the process and the thread.
    std::map<std::pair<pid_t, pid_t>, SeenThread> threads_;
    uint64_t next_forgetting_ = 0;
    uint64_t next_look_at_mappings_ = 0;
};

}  // namespace perf_java
