#pragma once

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "os/fd.h"
#include "protocol/messages.h"

namespace perf_java::hotspot {

class CodeSource;
class Memory;

/// Where a Java thread left Java code, as HotSpot notes it on each call into native code or the JVM.
struct LastJavaFrame {
    uint64_t pc = 0;
    uint64_t sp = 0;
    /// 0 unless the frame is interpreted.
    uint64_t fp = 0;
};

/// A running HotSpot JVM, read from outside. Nothing is signalled, loaded or written, so the JVM may be
/// stopped.
///
/// Only the constructor throws. Once the JVM has exited, all else goes on with what was copied.
/// Use it from one thread. Its own threads copy new code before the JVM can free it, and note pauses and
/// new threads.
class LiveJvm {
public:
    /// Throws if its memory may not be read, or names the field that an unknown layout lacks.
    /// A JVM that is still starting can be opened as soon as libjvm is loaded.
    /// `lent_memory` is as for ProcessMemory.
    explicit LiveJvm(pid_t pid, Fd lent_memory = {});
    LiveJvm(const LiveJvm&) = delete;
    LiveJvm& operator=(const LiveJvm&) = delete;
    ~LiveJvm();

    pid_t pid() const;

    /// The present value of a boolean -XX flag, such as "PreserveFramePointer". Nothing if there is none.
    std::optional<bool> flag(std::string_view name) const;

    /// A Java thread's full name, by the id that perf sees. Empty for other threads, and for ended ones.
    std::string thread_name(pid_t tid);
    /// A name that the thread had within the last minute, even if it has ended. It may have had others since.
    std::string earlier_thread_name(pid_t tid) const;
    /// The pauses since the last call. There are none with -XX:-UsePerfData.
    std::vector<GcPause> take_gc_pauses();
    /// Nothing while the thread runs Java code, or if it has no Java frames.
    std::optional<LastJavaFrame> last_java_frame(pid_t tid);

    CodeSource& code();
    const Memory& memory() const;

private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
};

}  // namespace perf_java::hotspot
