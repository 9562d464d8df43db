#include <bit>

#include "formats/hprof/binary_records.h"
#include "formats/hprof/heap_dump.h"
#include "os/error.h"

namespace perf_java::hprof {
namespace {

/// The format's type of the elements, or 0 for a class that is no array.
uint8_t array_type_of(std::string_view signature) {
    constexpr uint8_t object_type = 2;
    constexpr uint8_t first_primitive_type = 4;
    if (signature.size() < 2 || signature[0] != '[') {
        return 0;
    }
    const size_t primitive = std::string_view{"ZCFDBSIJ"}.find(signature[1]);
    return primitive == std::string_view::npos ? object_type : first_primitive_type + primitive;
}

class BinaryWriter final : public Writer {
public:
    BinaryWriter(Output output, TraceTable& traces, const WriterSettings& settings)
        : records_{std::move(output)}, traces_{traces}, settings_{settings} {
        records_.write(BinaryTag::settings,
                       BinaryFields{}
                           .u4((settings.has_heap ? 1 : 0) | (settings.has_cpu_samples ? 2 : 0))
                           .u2(std::min<uint32_t>(traces.detail().depth, UINT16_MAX)));
        // Threads and classes name the empty trace.
        new_traces();
    }

    /// Objects move, so the thread's has an id only in a heap dump, whose roots give it.
    void thread_start(const ThreadStart& thread) override {
        records_.write(BinaryTag::thread_start, BinaryFields{}
                                                    .u4(thread.number)
                                                    .u8(0)
                                                    .u4(empty_trace)
                                                    .u8(records_.name_id(thread.name))
                                                    .u8(records_.name_id(thread.group))
                                                    .u8(records_.name_id(thread.parent_group)));
    }

    void thread_end(ThreadNumber thread) override {
        records_.write(BinaryTag::thread_end, BinaryFields{}.u4(thread));
    }

    void new_traces() override {
        for (; next_trace_ < traces_.end(); ++next_trace_) {
            const Trace& trace = traces_.trace(next_trace_);
            BinaryFields body;
            body.u4(next_trace_).u4(trace.thread).u4(trace.frames.size());
            for (const uint32_t frame : trace.frames) {
                write_frames_up_to(frame);
                body.u8(frame + 1);
            }
            records_.write(BinaryTag::trace, body);
        }
    }

    void heap_dump(const HeapDump& dump) override {
        dump.write_records(records_, settings_);
        records_.write(BinaryTag::heap_end, {});
    }

    void sites(const Sites& sites) override {
        // No flag: the figures are complete, and ordered by live bytes.
        BinaryFields body;
        body.u2(0).u4(std::bit_cast<uint32_t>(static_cast<float>(sites.cutoff)));
        body.u4(sites.total.live_bytes).u4(sites.total.live_objects);
        body.u8(sites.total.allocated_bytes).u8(sites.total.allocated_objects).u4(sites.rows.size());
        for (const auto& [trace, signature, counts] : sites.rows) {
            body.u1(array_type_of(signature)).u4(records_.class_serial(signature)).u4(trace);
            body.u4(counts.live_bytes).u4(counts.live_objects);
            body.u4(counts.allocated_bytes).u4(counts.allocated_objects);
        }
        records_.write(BinaryTag::sites, body);
    }

    void cpu_samples(const Ranking& ranking) override {
        BinaryFields body;
        body.u4(ranking.total).u4(ranking.rows.size());
        for (const Ranked& row : ranking.rows) {
            body.u4(row.count).u4(row.trace);
        }
        records_.write(BinaryTag::cpu_samples, body);
    }

    void wait(const WaitLine& /*line*/) override { throw only_as_text("waits"); }
    void monitor_dump(const MonitorDump& /*dump*/) override { throw only_as_text("monitors"); }
    void monitor_time(const Ranking& /*ranking*/) override { throw only_as_text("monitors"); }
    void cpu_times(const Ranking& /*ranking*/) override { throw only_as_text("times"); }

private:
    static Error only_as_text(const std::string& what) {
        return Error{"HPROF's binary format has no record for " + what, "Use format=a."};
    }

    /// A frame's id is its index plus one.
    void write_frames_up_to(uint32_t last) {
        constexpr int32_t unknown_line = -1;
        constexpr int32_t native_method = -3;
        for (; next_frame_ <= last; ++next_frame_) {
            const auto& [method, line] = traces_.frame(next_frame_);
            const int32_t written_line = line == TraceFrame::native_method  ? native_method
                                         : line == TraceFrame::unknown_line ? unknown_line
                                                                            : line;
            records_.write(BinaryTag::frame, BinaryFields{}
                                                 .u8(next_frame_ + 1)
                                                 .u8(records_.name_id(method.name))
                                                 .u8(records_.name_id(method.signature))
                                                 .u8(records_.name_id(method.source_file))
                                                 .u4(records_.class_serial(method.class_signature))
                                                 .u4(static_cast<uint32_t>(written_line)));
        }
    }

    BinaryRecords records_;
    TraceTable& traces_;
    WriterSettings settings_;
    TraceNumber next_trace_ = empty_trace;
    uint32_t next_frame_ = 0;
};

}  // namespace

std::unique_ptr<Writer> make_binary_writer(Output output, TraceTable& traces,
                                           const WriterSettings& settings) {
    return std::make_unique<BinaryWriter>(std::move(output), traces, settings);
}

}  // namespace perf_java::hprof
