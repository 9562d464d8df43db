#pragma once

#include <sys/types.h>

#include <functional>
#include <memory>
#include <string>

namespace perf_java {

class CodeTimeline;
class JvmUnwinder;

/// What a recorder knows of one running JVM. Every part is optional, and may be set or changed at any time
/// between calls to the stream that uses it.
struct JavaSource {
    /// Names an address by the sample's time.
    const CodeTimeline* timeline = nullptr;
    /// Walks stack snapshots, and the stacks of blocked threads.
    JvmUnwinder* unwinder = nullptr;
    /// A thread's full name, by the id that perf sees. Empty if it is not known.
    std::function<std::string(pid_t tid)> thread_name;
    /// For a thread that has no such name, as after its end: the full form of the 15 bytes that the kernel
    /// knows it by, or empty.
    std::function<std::string(pid_t tid, std::string_view kernel_name)> complete_thread_name;
};

/// Gives a process's source, or null for now. The stream keeps a source until its process ends.
using JavaSourceFinder = std::function<std::shared_ptr<const JavaSource>(pid_t pid)>;

}  // namespace perf_java
