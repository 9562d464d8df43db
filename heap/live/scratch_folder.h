#pragma once

#include <sys/types.h>

#include <optional>
#include <string>

#include "heap/live/dump_folders.h"

namespace perf_java::heap {

/// A hidden folder of mode 0700 for one dump and its part files. It goes with this object, or with this
/// process.
///
/// A JVM cannot be stopped from writing a dump that it has begun, so a process of its own, the janitor,
/// outlives us until the JVM is done. All files are reached with the rights of the JVM's user alone.
class ScratchFolder {
public:
    /// `request_socket` is the connection on which the dump will be asked for. Call it before any thread
    /// starts.
    ScratchFolder(const Jvm& jvm, DumpFolder parent, int request_socket);
    ScratchFolder(const ScratchFolder&) = delete;
    ScratchFolder& operator=(const ScratchFolder&) = delete;
    ~ScratchFolder();

    const DumpFolder& parent() const { return parent_; }
    /// As the JVM sees it.
    std::string dump_path() const;
    /// By the dump and its parts.
    uint64_t bytes_written() const;
    /// Throws unless it is a plain file of the JVM's user.
    Fd open_dump() const;
    /// Moves the dump up into the parent under a visible name, and gives the way to it from here.
    std::optional<std::string> leave_dump() const;
    /// Only once the JVM is done. A dump that is open stays readable.
    void remove() const;

private:
    [[noreturn]] void run_janitor(int owner_is_alive, int request_socket) const;
    void remove_abandoned_folders() const;

    Jvm jvm_;
    DumpFolder parent_;
    std::string name_;
    /// It has a shared lock, which tells it from an abandoned one.
    Fd folder_;
    pid_t janitor_ = -1;
    /// The janitor sets to work when this closes.
    Fd lifeline_;
};

}  // namespace perf_java::heap
