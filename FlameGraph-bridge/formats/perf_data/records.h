#pragma once

#include <sys/types.h>

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "formats/perf_data/header.h"

/// The kernel's records, taken apart. A parser gives nothing for a record that is too short for its fields.
/// Views point into the record, which must lie at a multiple of 8 bytes.
namespace perf_java {

struct SampleRecord {
    const PerfEvent* event = nullptr;
    uint16_t misc = 0;
    uint64_t id = 0;
    uint64_t ip = 0;
    pid_t pid = -1;
    pid_t tid = -1;
    uint64_t time = 0;
    uint64_t address = 0;
    uint64_t stream_id = 0;
    uint64_t cpu = 0;
    uint64_t period = 1;
    /// PERF_SAMPLE_READ, for `counter_values`.
    std::string_view counters;
    /// Leaf first, with PERF_CONTEXT_* marks.
    std::span<const uint64_t> chain;
    /// A tracepoint's data and the branch stack, as they were.
    std::string_view after_chain;
    /// Those of `sample_regs_user`. Empty unless the thread was a 64-bit user thread.
    std::span<const uint64_t> registers;
    /// The part of the snapshot that the kernel filled, from the stack pointer up.
    std::string_view stack;
    /// The fields after the snapshot, as they were.
    std::string_view after_stack;

    bool is_in_kernel() const { return (misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL; }
};

std::optional<SampleRecord> parse_sample(const PerfRecord& record, const PerfEvent& event);
/// The record's body, without registers and snapshot, and always with a call chain.
void append_sample_body(std::string& bytes, const SampleRecord& sample);

struct CounterValue {
    uint64_t id = 0;
    uint64_t value = 0;
};

/// The running counts that a sample of `perf record -e '{a,b}:S'` carries.
std::vector<CounterValue> counter_values(const SampleRecord& sample);

/// MMAP and MMAP2.
std::optional<MappingRecord> parse_mapping(const PerfRecord& record);
/// An MMAP2 of code, as `event` would have it. The record points into `body`, which is overwritten.
PerfRecord make_mapping(std::string& body, const MappingRecord& mapping, const PerfEvent& event,
                        uint64_t time);

/// COMM.
std::optional<NameRecord> parse_name(const PerfRecord& record);
PerfRecord make_name(std::string& body, const NameRecord& name, const PerfEvent& event, uint64_t time);

/// FORK, and EXIT, which has the same fields.
std::optional<ForkRecord> parse_task(const PerfRecord& record);
PerfRecord make_fork(std::string& body, const ForkRecord& task, const PerfEvent& event, uint64_t time);

/// SWITCH and SWITCH_CPU_WIDE.
std::optional<SwitchRecord> parse_switch(const PerfRecord& record, const PerfEvent& event);

/// The count of LOST or LOST_SAMPLES.
uint64_t parse_lost(const PerfRecord& record);
PerfRecord make_loss(std::string& body, const LossRecord& loss, const PerfEvent& event, uint64_t time);

}  // namespace perf_java
