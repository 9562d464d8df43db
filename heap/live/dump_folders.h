#pragma once

#include <string>
#include <vector>

#include "attach/find/jvm.h"
#include "os/fd.h"

namespace perf_java::heap {

/// A folder in which the JVM may make files.
struct DumpFolder {
    /// Absolute, and as the JVM sees it.
    std::string path;
    /// An O_PATH descriptor.
    Fd handle;
};

/// The folders that suit a dump, the best first: that of the kept dump if the JVM shares it, that of
/// -XX:HeapDumpPath, /tmp, /var/tmp and the JVM's working folder, and those in memory last. If `chosen` is
/// not empty, only that. Throws if the JVM can write to none.
std::vector<DumpFolder> dump_folders(const Jvm& jvm, const std::string& chosen, const std::string& kept_path);

/// The way to it from here, for a message.
std::string path_from_outside(const Jvm& jvm, const DumpFolder& folder);

}  // namespace perf_java::heap
