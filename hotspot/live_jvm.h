#pragma once

#include <sys/types.h>

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>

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
/// Use it from one thread. Another, its own, copies new code before the JVM can free it.
class LiveJvm {
public:
    /// `root` is the JVM's root folder, such as "/proc/PID/root", and serves only to name stubs.
    /// Throws if its memory may not be read, or names the field that an unknown layout lacks.
    /// A JVM that is still starting can be opened as soon as libjvm is loaded.
    LiveJvm(pid_t pid, const std::string& root);
    LiveJvm(const LiveJvm&) = delete;
    LiveJvm& operator=(const LiveJvm&) = delete;
    ~LiveJvm();

    pid_t pid() const;

    /// The present value of a boolean -XX flag, such as "PreserveFramePointer". Nothing if there is none.
    std::optional<bool> flag(std::string_view name) const;

    /// A Java thread's full name, by the id that perf sees. Empty for other threads, and for ended ones.
    std::string thread_name(pid_t tid);
    /// Nothing while the thread runs Java code, or if it has no Java frames.
    std::optional<LastJavaFrame> last_java_frame(pid_t tid);

    CodeSource& code();
    const Memory& memory() const;

private:
    struct Parts;
    std::unique_ptr<Parts> parts_;
};

}  // namespace perf_java::hotspot
