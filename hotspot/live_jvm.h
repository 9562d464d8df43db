#pragma once

#include <mutex>
#include <thread>

#include "hotspot/code_history.h"
#include "hotspot/gc_pause_log.h"
#include "hotspot/java_threads.h"
#include "hotspot/thread_name_log.h"

namespace perf_java::hotspot {

/// A running HotSpot JVM, read from outside. Nothing is signalled, loaded or written, so the JVM may be
/// stopped.
///
/// Only the constructor throws. Once the JVM has exited, all else goes on with what was copied.
/// Use it from one thread. The owner is at times busy for longer than a class or a thread lives, so threads
/// of its own copy new code before the JVM can free it, and note GC pauses and the names of new threads.
class LiveJvm {
public:
    /// Throws if its memory may not be read, or names the field that an unknown layout lacks.
    /// A JVM that is still starting can be opened as soon as libjvm is loaded.
    /// `lent_memory` is as for ProcessMemory.
    explicit LiveJvm(pid_t pid, Fd lent_memory = {});

    pid_t pid() const { return memory_.pid(); }

    /// The present value of a boolean -XX flag, such as "PreserveFramePointer". Nothing if there is none.
    std::optional<bool> flag(std::string_view name) const { return vm_.flag(memory_, name); }

    /// A Java thread's full name, by the id that perf sees. Empty for other threads, and for ended ones.
    std::string thread_name(pid_t tid) { return threads_.name(tid); }
    /// A name that the thread had within the last minute, even if it has ended. It may have had others since.
    std::string earlier_thread_name(pid_t tid) const { return names_.name(tid); }
    /// The pauses since the last call. There are none with -XX:-UsePerfData.
    std::vector<GcPause> take_gc_pauses();
    /// Nothing while the thread runs Java code, or if it has no Java frames.
    std::optional<LastJavaFrame> last_java_frame(pid_t tid) { return threads_.last_java_frame(tid); }

    CodeSource& code() { return code_; }
    const Memory& memory() const { return memory_; }

private:
    /// Gives how many were new.
    size_t collect_gc_pauses();

    ProcessMemory memory_;
    Vm vm_;
    CodeHistory code_;
    JavaThreads threads_{pid(), memory_, vm_};
    ThreadNameLog names_{pid(), memory_, vm_};
    /// Guards the two members after it.
    std::mutex pause_mutex_;
    GcPauseLog pause_log_{memory_, vm_};
    std::vector<GcPause> pauses_;
    /// These come last, so they stop before what they use is destroyed.
    std::jthread code_poller_;
    std::jthread name_and_pause_poller_;
};

}  // namespace perf_java::hotspot
