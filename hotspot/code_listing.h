#pragma once

#include <sys/types.h>

#include <cstddef>
#include <string>
#include <string_view>

namespace perf_java::hotspot {

struct CodeListing {
    /// A whole perf map: sorted lines that never overlap.
    std::string map;
    /// False if libjvm has no symbol table. Intrinsic stubs then go by the name of their group.
    bool has_stub_names = false;
};

/// The JVM's code cache at this moment, spelled as `map_options` says ("unfoldall,dottedclass").
/// `root` is the JVM's root folder, such as "/proc/PID/root". The JVM may be stopped.
/// Throws if its memory may not be read, if it exits meanwhile, or if its layout is unknown.
CodeListing list_code(pid_t pid, const std::string& root, std::string_view map_options);

}  // namespace perf_java::hotspot
