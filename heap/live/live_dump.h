#pragma once

#include <memory>
#include <string>

#include "heap/live/pause.h"
#include "heap/live/scratch_folder.h"

namespace perf_java::heap {

struct DumpOptions {
    Objects objects = Objects::reachable;
    /// Where the JVM is to write, as it sees it. If empty, one of `dump_folders` with room.
    std::string folder;
    /// Where to keep the dump, or empty.
    std::string kept_path;
};

struct LiveDump {
    /// On NFS a file that is open keeps a name, so the folder is removed again after it.
    std::unique_ptr<ScratchFolder> scratch;
    /// Never packed. Unless it is kept it has no name, and takes its space until it is closed.
    Fd file;
};

/// Says that the JVM will pause, checks that the dump has room, has the JVM write it, and keeps it if that is
/// wanted. It waits for as long as the JVM takes. Call it before any thread starts.
LiveDump take_dump(const Jvm& jvm, const DumpOptions& options);

}  // namespace perf_java::heap
