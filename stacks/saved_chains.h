#pragma once

#include "os/error.h"
#include "profile/spelling.h"
#include "stacks/symbols/saved_names.h"

namespace perf_java {

/// A named stack as addresses that mean the same to any later reader, leaf first.
struct SavedChain {
    std::vector<uint64_t> addresses;
    /// How many of them are the kernel's.
    size_t kernel_count = 0;
};

/// A file that keeps each sample with its whole stack. After a failure it does nothing more.
class ChainWriter {
public:
    /// With `map`, a compiled method and those inlined into it have one name, as in a map with these options.
    explicit ChainWriter(const std::optional<MapOptions>& map) : map_{map} {}
    virtual ~ChainWriter() = default;

    /// Above any id of the kernel's (PID_MAX_LIMIT). Virtual threads get theirs from here on.
    static constexpr pid_t first_made_up_id = 1'000'000'000;

    /// Keeps the thread's name from this time on, and gives the id for its samples.
    pid_t note_thread(const StackTables& tables, ThreadId thread, uint64_t time);

    /// For the sample that the source is handing over.
    virtual void write_sample(pid_t tid, const SavedChain& chain) = 0;
    /// For a weight that came with no sample of its own, such as a wait's.
    virtual void write_made_up(pid_t pid, pid_t tid, uint64_t time, uint64_t weight,
                               const SavedChain& chain) = 0;
    /// Makes the file appear, if there are samples.
    virtual void commit() = 0;

    /// Adds the addresses of neighbouring frames that are kept by name. Both lists are root first here.
    void append_addresses(const StackTables& tables, std::span<const FrameId> frames, bool are_unnamed,
                          std::vector<uint64_t>& addresses);
    /// Call it before that is given other tables.
    void forget_frames();

    SavedNames names;
    /// Why the file was given up, as on a full disk.
    std::optional<Error> failure;

private:
    CodeName name_of(const StackTables& tables, std::span<const FrameId> frames) const;

    std::optional<MapOptions> map_;
    /// Only its tree is used: each stack in it is the frames of one name, and has its address or 0.
    StackTables groups_;
    std::vector<uint64_t> group_addresses_;
    /// By the process, Java's id and the name.
    std::map<std::tuple<pid_t, int64_t, std::string>, pid_t> made_up_ids_;
};

}  // namespace perf_java
