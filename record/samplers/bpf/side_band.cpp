#include "record/samplers/bpf/side_band.h"

#include <unistd.h>

#include <atomic>
#include <ctime>

#include "formats/perf_data/records.h"
#include "record/samplers/counters.h"

namespace perf_java {

namespace {

/// With its first page, what any user may lock for each processor.
constexpr size_t side_band_bytes = 512 << 10;

bool translate_side_band(const perf_event_header& head, std::string_view body,
                         const SideBand::Handler& handle) {
    auto bytes = std::make_unique<std::string>(body);
    const PerfRecord record{head.type, head.misc, *bytes};
    const uint64_t time = ByteReader{body.substr(body.size() - 8)}.u64();
    const auto give = [&](const auto& parsed) {
        if (parsed) {
            handle({time, *parsed}, std::move(bytes));
        }
    };
    if (head.type == PERF_RECORD_MMAP2) {
        give(parse_mapping(record));
    } else if (head.type == PERF_RECORD_COMM) {
        give(parse_name(record));
    } else if (head.type == PERF_RECORD_FORK) {
        give(parse_task(record));
    } else if (const auto task = head.type == PERF_RECORD_EXIT ? parse_task(record) : std::nullopt) {
        give(std::optional{ExitRecord{task->tid}});
    }
    return head.type != PERF_RECORD_LOST;
}

}  // namespace

SideBand::SideBand(pid_t pid) {
    perf_event_attr event{.type = PERF_TYPE_SOFTWARE, .size = sizeof event, .config = PERF_COUNT_SW_DUMMY};
    event.sample_type = PERF_SAMPLE_TIME;
    event.inherit = event.mmap = event.mmap2 = event.comm = event.comm_exec = event.task = 1;
    event.sample_id_all = event.exclude_kernel = event.use_clockid = 1;
    event.clockid = CLOCK_MONOTONIC;
    events_ = open_on_each_processor(event, pid, "dummy");
    for (const Fd& one : events_) {
        buffers_.emplace_back(one, getpagesize() + side_band_bytes, "a buffer for the command's mappings");
    }
}

bool SideBand::read(const Handler& handle) {
    bool is_whole = true;
    for (const SharedMemory& buffer : buffers_) {
        auto& control = *reinterpret_cast<perf_event_mmap_page*>(buffer.data());
        const std::string_view ring{buffer.data() + control.data_offset, side_band_bytes};
        const uint64_t end = std::atomic_ref{control.data_head}.load(std::memory_order_acquire);
        std::string bytes{ring.substr(control.data_tail % ring.size(), end - control.data_tail)};
        bytes += ring.substr(0, end - control.data_tail - bytes.size());
        std::atomic_ref{control.data_tail}.store(end, std::memory_order_release);
        for (ByteReader reader{bytes}; !reader.rest().empty();) {
            const auto head = reader.read<perf_event_header>();
            is_whole &= translate_side_band(head, reader.bytes(head.size - sizeof head), handle);
        }
    }
    return is_whole;
}

}  // namespace perf_java
