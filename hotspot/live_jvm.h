#pragma once

#include <mutex>
#include <thread>

#include "hotspot/code_history.h"
#include "hotspot/gc_pause_log.h"
#include "hotspot/java_threads.h"
#include "hotspot/thread_name_log.h"
#include "hotspot/unmounted_threads.h"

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

    /// A Java thread's whole name at a sample's time. Nothing for any other thread, and empty if it is not
    /// certain.
    std::optional<std::string> logged_thread_name(const NameQuestion& question) const {
        return names_.name(question);
    }
    /// Its name at this moment, or empty.
    std::string thread_name(pid_t tid) { return threads_.name(threads_.find(tid)); }

    /// For a sampler that reads names and frozen frames itself. Nothing until the JVM has started.
    std::optional<HeapPaths> paths_for_sampler() const;
    /// Renamed threads need no watching from then on.
    void note_that_samples_have_names() { watches_renaming_ = false; }

    /// For a thread that is blocked, by the id that the sampler sees. All 0 unless it is a Java thread.
    ThreadObjects objects_of(pid_t tid);

    /// The virtual thread whose Continuation lay at one of these addresses at that time. It has no name and
    /// no id if a collector may have moved it since.
    ThreadIdentity virtual_thread_at(std::chrono::nanoseconds time, std::span<const uint64_t> addresses);

    /// The pauses since the last call. There are none with -XX:-UsePerfData.
    std::vector<GcPause> take_gc_pauses();
    /// Nothing while the thread runs Java code, or if it has no Java frames.
    std::optional<LastJavaFrame> last_java_frame(pid_t tid) {
        return threads_.last_java_frame(threads_.find(tid));
    }

    CodeHistory& code() { return code_; }
    const JavaHeap& heap() const { return heap_; }
    UnmountedThreads& unmounted_threads() { return unmounted_; }
    const Memory& memory() const { return memory_; }

private:
    /// Gives how many were new.
    size_t collect_gc_pauses();
    /// Tells if threads are being renamed.
    bool look_at_names();

    ProcessMemory memory_;
    Vm vm_;
    JavaHeap heap_{memory_, vm_};
    CodeHistory code_;
    JavaThreads threads_{pid(), memory_, vm_, heap_};
    UnmountedThreads unmounted_{memory_, vm_, heap_, threads_};
    ThreadNameLog names_{pid(), memory_, vm_, heap_};
    std::atomic<bool> watches_renaming_ = true;
    std::chrono::nanoseconds next_look_at_all_names_{};
    /// The id of the virtual thread that each address of a Continuation was last found to belong to.
    std::unordered_map<uint64_t, int64_t> continuation_ids_;
    /// Guards the two members after it.
    std::mutex pause_mutex_;
    GcPauseLog pause_log_{memory_, vm_};
    std::vector<GcPause> pauses_;
    /// These come last, so they stop before what they use is destroyed.
    std::jthread code_poller_;
    std::jthread name_and_pause_poller_;
};

}  // namespace perf_java::hotspot
