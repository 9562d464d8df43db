#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "formats/hprof/sections.h"

namespace perf_java::hprof {

struct HeapDump;

/// Takes the file's next bytes, in pieces of any size, and buffers them. Throws Error if they cannot be sent.
using Output = std::function<void(std::string_view bytes)>;

/// Writes one file as it grows. Making a writer writes the header.
///
/// A dump is `new_traces`, and then its sections in the order of the functions here. The binary format has no
/// waits, monitors or times, and the options rule them out.
class Writer {
public:
    virtual ~Writer() = default;

    virtual void thread_start(const ThreadStart& thread) = 0;
    virtual void thread_end(ThreadNumber thread) = 0;
    virtual void wait(const WaitLine& line) = 0;

    /// The traces that the table has got since the last call.
    virtual void new_traces() = 0;
    virtual void monitor_dump(const MonitorDump& dump) = 0;
    virtual void monitor_time(const Ranking& ranking) = 0;
    virtual void heap_dump(const HeapDump& dump) = 0;
    virtual void sites(const Sites& sites) = 0;
    virtual void cpu_samples(const Ranking& ranking) = 0;
    virtual void cpu_times(const Ranking& ranking) = 0;
    /// One line on what the sections leave out, if the format has a place for it.
    virtual void remark(std::string_view /*text*/) {}
};

/// What the options tell a writer.
struct WriterSettings {
    bool has_heap = false;
    bool has_cpu_samples = false;
    /// `cpu=old`: no header, no threads and no traces, and `cpu_times` gives callees with their callers.
    bool is_old_layout = false;
    bool primfields = true;
    bool primarrays = true;
};

/// `traces` must outlive the writer.
std::unique_ptr<Writer> make_text_writer(Output output, TraceTable& traces, const WriterSettings& settings);
std::unique_ptr<Writer> make_binary_writer(Output output, TraceTable& traces, const WriterSettings& settings);

}  // namespace perf_java::hprof
