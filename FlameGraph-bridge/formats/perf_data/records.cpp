#include "formats/perf_data/records.h"

#include <sys/mman.h>

#include <array>
#include <bit>

namespace perf_java {
namespace {

/// Newer than the oldest linux/perf_event.h that we build with.
constexpr uint64_t read_format_lost = 1 << 4;
constexpr uint64_t branch_sample_counters = 1 << 19;
constexpr uint16_t lost_to_a_filter = 1 << 15;

template <typename Parsed>
std::optional<Parsed> if_good(const ByteReader& reader, const Parsed& parsed) {
    return reader.is_good() ? std::optional{parsed} : std::nullopt;
}

std::span<const uint64_t> as_words(std::string_view bytes) {
    return {reinterpret_cast<const uint64_t*>(bytes.data()), bytes.size() / 8};
}

/// The bytes that `reader` has passed since it stood at `start`.
std::string_view passed_since(std::string_view start, const ByteReader& reader) {
    return start.substr(0, start.size() - reader.rest().size());
}

uint64_t time_words(uint64_t format) {
    return std::popcount(format & (PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING));
}

uint64_t words_per_counter(uint64_t format) {
    return 1 + std::popcount(format & (PERF_FORMAT_ID | read_format_lost));
}

void skip_counters(ByteReader& reader, uint64_t format) {
    const uint64_t count = (format & PERF_FORMAT_GROUP) != 0 ? reader.u64() : 1;
    reader.array(time_words(format), 8);
    reader.array(count, 8 * words_per_counter(format));
}

void skip_raw_data_and_branches(ByteReader& reader, const PerfEvent& event) {
    if (event.has(PERF_SAMPLE_RAW)) {
        reader.bytes((uint64_t{reader.u32()} + 4 + 7) / 8 * 8 - 4);
    }
    if (event.has(PERF_SAMPLE_BRANCH_STACK)) {
        const uint64_t count = reader.u64();
        reader.bytes((event.attr.branch_sample_type & PERF_SAMPLE_BRANCH_HW_INDEX) != 0 ? 8 : 0);
        reader.array(count, (event.attr.branch_sample_type & branch_sample_counters) != 0 ? 32 : 24);
    }
}

void read_snapshot(ByteReader& reader, SampleRecord& sample) {
    if (sample.event->has(PERF_SAMPLE_REGS_USER)) {
        if (const uint64_t abi = reader.u64(); abi != PERF_SAMPLE_REGS_ABI_NONE) {
            const auto registers =
                as_words(reader.array(std::popcount(sample.event->attr.sample_regs_user), 8));
            sample.registers = abi == PERF_SAMPLE_REGS_ABI_64 ? registers : registers.first(0);
        }
    }
    if (sample.event->has(PERF_SAMPLE_STACK_USER)) {
        if (const std::string_view room = reader.bytes(reader.u64()); !room.empty()) {
            sample.stack = room.substr(0, reader.u64());
        }
    }
}

/// Visits those that a sample has of the fields before its counters, in their order in the record.
template <typename Sample, typename Visit>
void for_each_fixed_field(Sample& sample, Visit visit) {
    const auto visit_if = [&](uint64_t flag, auto& field) {
        if (sample.event->has(flag)) {
            visit(field);
        }
    };
    visit_if(PERF_SAMPLE_IDENTIFIER, sample.id);
    visit_if(PERF_SAMPLE_IP, sample.ip);
    visit_if(PERF_SAMPLE_TID, sample.pid);
    visit_if(PERF_SAMPLE_TID, sample.tid);
    visit_if(PERF_SAMPLE_TIME, sample.time);
    visit_if(PERF_SAMPLE_ADDR, sample.address);
    visit_if(PERF_SAMPLE_ID, sample.id);
    visit_if(PERF_SAMPLE_STREAM_ID, sample.stream_id);
    visit_if(PERF_SAMPLE_CPU, sample.cpu);
    visit_if(PERF_SAMPLE_PERIOD, sample.period);
}

/// Ends a record that is no sample. Readers take the id 0 for the first event's.
void append_record_end(std::string& body, const PerfEvent& event, pid_t pid, pid_t tid, uint64_t time) {
    if (!event.attr.sample_id_all) {
        return;
    }
    if (event.has(PERF_SAMPLE_TID)) {
        append_field(body, pid);
        append_field(body, tid);
    }
    for (const uint64_t field :
         {PERF_SAMPLE_TIME, PERF_SAMPLE_ID, PERF_SAMPLE_STREAM_ID, PERF_SAMPLE_CPU, PERF_SAMPLE_IDENTIFIER}) {
        if (event.has(field)) {
            append_field(body, field == PERF_SAMPLE_TIME ? time : 0);
        }
    }
}

}  // namespace

std::optional<SampleRecord> parse_sample(const PerfRecord& record, const PerfEvent& event) {
    // Made in place, since a copy of it would take as long as the rest.
    std::optional<SampleRecord> parsed{std::in_place};
    SampleRecord& sample = *parsed;
    sample.event = &event;
    sample.misc = record.misc;
    sample.period = event.attr.freq ? 1 : event.attr.sample_period;
    ByteReader reader{record.body};
    for_each_fixed_field(sample, [&]<typename Field>(Field& field) { field = reader.read<Field>(); });
    if (event.has(PERF_SAMPLE_READ)) {
        const std::string_view start = reader.rest();
        skip_counters(reader, event.attr.read_format);
        sample.counters = passed_since(start, reader);
    }
    if (event.has(PERF_SAMPLE_CALLCHAIN)) {
        sample.chain = as_words(reader.array(reader.u64(), 8));
    }
    const std::string_view after_chain = reader.rest();
    skip_raw_data_and_branches(reader, event);
    sample.after_chain = passed_since(after_chain, reader);
    read_snapshot(reader, sample);
    sample.after_stack = reader.rest();
    if (sample.time > INT64_MAX || !reader.is_good()) {
        parsed.reset();
    }
    return parsed;
}

void append_sample_body(std::string& bytes, const SampleRecord& sample) {
    for_each_fixed_field(sample, [&](auto field) { append_field(bytes, field); });
    bytes += sample.counters;
    append_field(bytes, uint64_t{sample.chain.size()});
    bytes.append(reinterpret_cast<const char*>(sample.chain.data()), sample.chain.size_bytes());
    bytes += sample.after_chain;
    bytes += sample.after_stack;
}

std::vector<CounterValue> counter_values(const SampleRecord& sample) {
    const uint64_t format = sample.event->attr.read_format;
    const std::span<const uint64_t> words = as_words(sample.counters);
    if (words.empty() || (format & PERF_FORMAT_ID) == 0) {
        return {};
    }
    if ((format & PERF_FORMAT_GROUP) == 0) {
        return {{words[1 + time_words(format)], words[0]}};
    }
    std::vector<CounterValue> values;
    for (size_t at = 1 + time_words(format); at < words.size(); at += words_per_counter(format)) {
        values.push_back({words[at + 1], words[at]});
    }
    return values;
}

std::optional<MappingRecord> parse_mapping(const PerfRecord& record) {
    ByteReader reader{record.body};
    MappingRecord mapping{.pid = reader.read<pid_t>()};
    reader.u32();
    mapping.start = reader.u64();
    mapping.size = reader.u64();
    mapping.file_offset = reader.u64();
    mapping.is_executable = (record.misc & PERF_RECORD_MISC_MMAP_DATA) == 0;
    mapping.is_kernel = (record.misc & PERF_RECORD_MISC_CPUMODE_MASK) == PERF_RECORD_MISC_KERNEL;
    if (record.type == PERF_RECORD_MMAP2) {
        ByteReader identity{reader.bytes(24)};
        if ((record.misc & PERF_RECORD_MISC_MMAP_BUILD_ID) != 0) {
            const uint8_t size = identity.u32() & 0xff;
            mapping.build_id = identity.rest().substr(0, size);
        } else {
            identity.u64();
            mapping.inode = identity.u64();
        }
        mapping.is_executable = (reader.u32() & PROT_EXEC) != 0;
        reader.u32();
    }
    mapping.path = ByteReader::before_zero(reader.rest());
    return if_good(reader, mapping);
}

PerfRecord make_mapping(std::string& body, const MappingRecord& mapping, const PerfEvent& event,
                        uint64_t time) {
    body.clear();
    append_field(body, std::array{mapping.pid, mapping.pid});
    append_field(body, std::array{mapping.start, mapping.size, mapping.file_offset});
    const size_t identity_end = body.size() + 24;
    uint16_t misc = mapping.is_kernel ? PERF_RECORD_MISC_KERNEL : PERF_RECORD_MISC_USER;
    if (mapping.build_id.empty()) {
        append_field(body, std::array{uint64_t{0}, mapping.inode});
    } else {
        misc |= PERF_RECORD_MISC_MMAP_BUILD_ID;
        body.append({static_cast<char>(mapping.build_id.size()), 0, 0, 0}).append(mapping.build_id);
    }
    body.resize(identity_end);
    append_field(body, std::array<uint32_t, 2>{PROT_READ | PROT_EXEC, MAP_PRIVATE});
    append_zero_padding(body.append(mapping.path));
    append_record_end(body, event, mapping.pid, mapping.pid, time);
    return {PERF_RECORD_MMAP2, misc, body};
}

PerfRecord make_name(std::string& body, const NameRecord& name, const PerfEvent& event, uint64_t time) {
    body.clear();
    append_field(body, std::array{name.pid, name.tid});
    append_zero_padding(body.append(name.name));
    append_record_end(body, event, name.pid, name.tid, time);
    return {PERF_RECORD_COMM, static_cast<uint16_t>(name.is_exec ? PERF_RECORD_MISC_COMM_EXEC : 0), body};
}

std::optional<NameRecord> parse_name(const PerfRecord& record) {
    ByteReader reader{record.body};
    const NameRecord name{reader.read<pid_t>(), reader.read<pid_t>(), ByteReader::before_zero(reader.rest()),
                          (record.misc & PERF_RECORD_MISC_COMM_EXEC) != 0};
    return if_good(reader, name);
}

std::optional<ForkRecord> parse_task(const PerfRecord& record) {
    ByteReader reader{record.body};
    const ForkRecord task{reader.read<pid_t>(), reader.read<pid_t>(), reader.read<pid_t>(),
                          reader.read<pid_t>(), (record.misc & PERF_RECORD_MISC_FORK_EXEC) == 0};
    return if_good(reader, task);
}

std::optional<SwitchRecord> parse_switch(const PerfRecord& record, const PerfEvent& event) {
    ByteReader reader{record.body};
    reader.bytes(record.type == PERF_RECORD_SWITCH_CPU_WIDE ? 8 : 0);
    const SwitchRecord change{reader.read<pid_t>(), reader.read<pid_t>(),
                              (record.misc & PERF_RECORD_MISC_SWITCH_OUT) != 0,
                              (record.misc & PERF_RECORD_MISC_SWITCH_OUT_PREEMPT) != 0};
    return event.attr.sample_id_all && event.has(PERF_SAMPLE_TID) ? if_good(reader, change) : std::nullopt;
}

uint64_t parse_lost(const PerfRecord& record) {
    ByteReader reader{record.body};
    reader.bytes(record.type == PERF_RECORD_LOST ? 8 : 0);
    return (record.misc & lost_to_a_filter) != 0 ? 0 : reader.u64();
}

PerfRecord make_fork(std::string& body, const ForkRecord& task, const PerfEvent& event, uint64_t time) {
    body.clear();
    append_field(body, std::array{task.pid, task.parent_pid, task.tid, task.parent_tid});
    append_field(body, time);
    append_record_end(body, event, task.pid, task.tid, time);
    return {PERF_RECORD_FORK, 0, body};
}

PerfRecord make_loss(std::string& body, const LossRecord& loss, const PerfEvent& event, uint64_t time) {
    body.clear();
    append_field(body, std::array{event.ids.front(), loss.count});
    append_record_end(body, event, loss.pid, loss.pid, time);
    return {PERF_RECORD_LOST, 0, body};
}

}  // namespace perf_java
