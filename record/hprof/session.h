#pragma once

#include "formats/hprof/writer.h"
#include "record/hprof/destination.h"
#include "record/hprof/heap_part.h"
#include "record/hprof/library_link.h"
#include "record/hprof/recordings.h"
#include "record/hprof/thread_roll.h"

namespace perf_java::hprof {

/// One of the descriptors that the server starts with.
Fd take_channel(Channel channel);

/// The profile of one JVM, from its start to its last dump.
class Session {
public:
    /// Writes the header, and gets the recorders ready. Throws if the JVM is not to start.
    Session(const Jvm& jvm, const Options& options, LibraryLink& library);

    /// Returns the last reply, once the file is whole. Nothing if the JVM has gone without asking for one.
    /// Throws if the file cannot be written.
    std::optional<Reply> run();
    /// Removes what the heap's part has put on disk, for a process that ends without destructors.
    void drop_heap() { heap_.reset(); }
    /// After the last reply. An agent that loses its client earlier would restore its classes first.
    void await_exit_of_agent();

private:
    void handle(Message message);
    void start_thread(const ThreadStart& thread);
    void receive(std::chrono::nanoseconds timeout);
    void collect_recordings(bool is_last);
    /// Gives the text for the JVM's stderr.
    std::string dump(const DumpRequest& request);
    void write_sections(std::vector<std::string>& warnings);

    const Jvm jvm_;
    const Options options_;
    LibraryLink& library_;
    Destination destination_;
    TraceTable traces_;
    std::unique_ptr<Writer> writer_;
    ThreadRoll threads_;
    bool has_virtual_threads_ = false;
    /// Null unless the options ask for them.
    std::unique_ptr<HeapPart> heap_;
    std::unique_ptr<SectionRecording> monitor_time_;
    std::unique_ptr<SectionRecording> cpu_samples_;
    std::unique_ptr<SectionRecording> cpu_times_;
    /// What has come for the next dump.
    MonitorDump monitor_dump_;
    std::optional<DumpRequest> request_;
};

}  // namespace perf_java::hprof
