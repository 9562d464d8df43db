#pragma once

#include <sys/types.h>

#include <string>
#include <string_view>

#include "attach/find/jvm.h"
#include "attach/load/deadline.h"
#include "attach/load/deliver_agent.h"
#include "os/fd.h"

namespace perf_java {

/// A process that holds the agent in memory, for a JVM whose /tmp cannot. The JVM loads /proc/HOLDER/fd/N.
///
/// For that the holder needs the JVM's ids, pids and user namespace, which also lets the JVM's user trace it.
/// So it has nothing worth taking: the JVM's root, no capabilities, no descriptors or memory of ours, a
/// sealed copy of our program, and hardly any system calls. It ends with this object, or
/// with us.
class LibraryHolder {
public:
    /// `program` is perf-java or perf-java-map.
    LibraryHolder(const Jvm& jvm, const AgentLibrary& library, const Deadline& deadline,
                  const std::string& program = "/proc/self/exe");
    LibraryHolder(const LibraryHolder&) = delete;
    LibraryHolder& operator=(const LibraryHolder&) = delete;
    ~LibraryHolder();

    /// As the JVM sees it.
    const std::string& path() const { return path_; }

private:
    void stop();

    Fd socket_;
    pid_t supervisor_ = -1;
    std::string path_;
};

/// The path that a holder gave out, from the name of its library in /proc/PID/maps. glibc finds a loaded
/// library by that path even when the holder is gone.
std::string held_library_path(std::string_view mapped_name);

/// Our programs do `hold_library` when they are started under this name.
constexpr const char* holder_program_name = "perf-java-holder";
int hold_library();

}  // namespace perf_java
