#include "tests/perf_data/recording.h"

#include <sys/mman.h>
#include <unistd.h>
#include <zstd.h>

#include <ctime>

namespace perf_java::test {
namespace {

std::string padded(std::string text, size_t step = 8) {
    text.resize((text.size() / step + 1) * step);
    return text;
}

std::string counted_text(const std::string& text) {
    return bytes_of(static_cast<uint32_t>(padded(text, 64).size())) + padded(text, 64);
}

std::string words(const std::vector<uint64_t>& values) {
    return {reinterpret_cast<const char*>(values.data()), values.size() * 8};
}

std::string whole_record(uint32_t type, uint16_t misc, const std::string& body) {
    return bytes_of(type, misc, static_cast<uint16_t>(body.size() + 8)) + body;
}

uint64_t id_of_event(size_t index) {
    return 100 + index;
}

std::string attr_of(const TestEvent& event) {
    perf_event_attr attr{.type = PERF_TYPE_SOFTWARE, .size = sizeof attr, .config = event.config};
    attr.freq = (event.fields & PERF_SAMPLE_PERIOD) != 0 ? 1 : 0;
    attr.sample_freq = attr.freq != 0 ? 99 : 1000;
    attr.sample_type = event.fields;
    attr.read_format = event.read_format;
    attr.sample_id_all = 1;
    attr.use_clockid = event.is_monotonic ? 1 : 0;
    attr.clockid = event.is_monotonic ? CLOCK_MONOTONIC : 0;
    attr.context_switch = event.has_switches ? 1 : 0;
#ifdef __aarch64__
    attr.sample_regs_user = uint64_t{0b1101} << 29;
#else
    attr.sample_regs_user = 7 << 6;
#endif
    return bytes_of(attr);
}

std::vector<uint64_t> chain_of(const TestSample& sample) {
    std::vector<uint64_t> chain;
    for (const auto& [context, part] :
         {std::pair{PERF_CONTEXT_KERNEL, sample.kernel}, {PERF_CONTEXT_USER, sample.user}}) {
        if (!part.empty()) {
            chain.push_back(context);
            chain.insert(chain.end(), part.begin(), part.end());
        }
    }
    return chain;
}

std::string chosen_fields(uint64_t fields, const std::vector<std::pair<uint64_t, std::string>>& all) {
    std::string bytes;
    for (const auto& [flag, field] : all) {
        bytes += (fields & flag) != 0 ? field : "";
    }
    return bytes;
}

}  // namespace

pid_t unused_pid() {
    return 10'000'000 + 100 * getpid();
}

Recording& Recording::bytes(const std::string& raw) {
    data_ += raw;
    return *this;
}

Recording& Recording::record(uint32_t type, uint16_t misc, const std::string& body) {
    return bytes(whole_record(type, misc, body));
}

std::string Recording::counters(const TestSample& sample) const {
    const uint64_t format = events_[sample.event].read_format;
    const std::string times = chosen_fields(
        format, {{PERF_FORMAT_TOTAL_TIME_ENABLED, words({7})}, {PERF_FORMAT_TOTAL_TIME_RUNNING, words({7})}});
    if ((format & PERF_FORMAT_GROUP) == 0) {
        return words({5}) + times + chosen_fields(format, {{PERF_FORMAT_ID, words({id_of_event(0)})}});
    }
    std::string group = words({sample.counts.size()}) + times;
    for (size_t index = 0; index < sample.counts.size(); ++index) {
        group += words({sample.counts[index], id_of_event(index)});
    }
    return group;
}

Recording& Recording::sample(const TestSample& sample) {
    const std::vector<uint64_t> chain = chain_of(sample);
    const std::string id = words({id_of_event(sample.event)});
    const uint64_t stack_size = sample.stack.size() * 8;
    const std::string body = chosen_fields(
        events_[sample.event].fields,
        {{PERF_SAMPLE_IDENTIFIER, id},
         {PERF_SAMPLE_IP, words({chain.empty() ? 0 : chain[1]})},
         {PERF_SAMPLE_TID, bytes_of(sample.pid, sample.tid)},
         {PERF_SAMPLE_TIME, words({sample.time})},
         {PERF_SAMPLE_ADDR, words({0xadd})},
         {PERF_SAMPLE_ID, id},
         {PERF_SAMPLE_STREAM_ID, id},
         {PERF_SAMPLE_CPU, words({1})},
         {PERF_SAMPLE_PERIOD, words({sample.period})},
         {PERF_SAMPLE_READ, counters(sample)},
         {PERF_SAMPLE_CALLCHAIN, words({chain.size()}) + words(chain)},
         {PERF_SAMPLE_RAW, bytes_of(uint32_t{12}) + "twelve bytes"},
         {PERF_SAMPLE_BRANCH_STACK, words({2, 1, 2, 3, 4, 5, 6})},
         {PERF_SAMPLE_REGS_USER, words({sample.registers.empty() ? 0U : 2U}) + words(sample.registers)},
         {PERF_SAMPLE_STACK_USER,
          stack_size == 0 ? words({0})
                          : words({stack_size + 8}) + words(sample.stack) + words({9, stack_size})},
         {PERF_SAMPLE_WEIGHT, words({11})},
         {PERF_SAMPLE_DATA_SRC, words({12})},
         {PERF_SAMPLE_PHYS_ADDR, words({13})}});
    return record(PERF_RECORD_SAMPLE, sample.kernel.empty() ? PERF_RECORD_MISC_USER : PERF_RECORD_MISC_KERNEL,
                  body);
}

Recording& Recording::side_record(uint32_t type, uint16_t misc, const std::string& body, uint64_t time,
                                  pid_t pid, pid_t tid) {
    const std::string id = words({time == 0 ? 0 : id_of_event(0)});
    return record(type, misc,
                  body + chosen_fields(events_[0].fields, {{PERF_SAMPLE_TID, bytes_of(pid, tid)},
                                                           {PERF_SAMPLE_TIME, words({time})},
                                                           {PERF_SAMPLE_ID, id},
                                                           {PERF_SAMPLE_STREAM_ID, id},
                                                           {PERF_SAMPLE_CPU, words({1})},
                                                           {PERF_SAMPLE_IDENTIFIER, id}}));
}

Recording& Recording::map(const TestMapping& mapping) {
    const bool has_id = !mapping.build_id.empty();
    std::string identity = has_id
                               ? bytes_of(static_cast<uint32_t>(mapping.build_id.size())) + mapping.build_id
                               : words({0, mapping.inode});
    identity.resize(24);
    return side_record(
        PERF_RECORD_MMAP2, PERF_RECORD_MISC_USER | (has_id ? PERF_RECORD_MISC_MMAP_BUILD_ID : 0),
        bytes_of(mapping.pid, mapping.pid, mapping.start, mapping.size, mapping.offset) + identity +
            bytes_of(mapping.is_executable ? PROT_EXEC : PROT_READ, MAP_PRIVATE) + padded(mapping.path),
        mapping.time, mapping.pid, mapping.pid);
}

Recording& Recording::map_kernel(uint64_t text_address) {
    return side_record(
        PERF_RECORD_MMAP, PERF_RECORD_MISC_KERNEL,
        bytes_of(-1, 0) + words({text_address, 1 << 26, text_address}) + padded("[kernel.kallsyms]_text"), 0,
        -1, 0);
}

Recording& Recording::name(uint64_t time, pid_t pid, pid_t tid, const std::string& name, bool is_exec) {
    return side_record(PERF_RECORD_COMM, is_exec ? PERF_RECORD_MISC_COMM_EXEC : 0,
                       bytes_of(pid, tid) + padded(name), time, pid, tid);
}

Recording& Recording::fork(uint64_t time, pid_t parent, pid_t pid, pid_t tid) {
    return side_record(PERF_RECORD_FORK, 0, bytes_of(pid, parent, tid, parent, time), time, pid, tid);
}

Recording& Recording::exit(uint64_t time, pid_t pid, pid_t tid) {
    return side_record(PERF_RECORD_EXIT, 0, bytes_of(pid, 1, tid, 1, time), time, pid, tid);
}

Recording& Recording::lost(uint64_t time, uint64_t count) {
    return side_record(PERF_RECORD_LOST, 0, words({id_of_event(0), count}), time, -1, -1);
}

Recording& Recording::lost_in_all(uint64_t time, uint64_t count) {
    return side_record(PERF_RECORD_LOST_SAMPLES, 0, words({count}), time, -1, -1);
}

Recording& Recording::deferred_chain(uint64_t time, pid_t tid, uint64_t cookie,
                                     const std::vector<uint64_t>& chain) {
    return side_record(22, PERF_RECORD_MISC_USER, words({cookie, chain.size()}) + words(chain), time,
                       unused_pid(), tid);
}

Recording& Recording::switch_thread(uint64_t time, pid_t tid, uint16_t misc) {
    return side_record(PERF_RECORD_SWITCH, misc, "", time, unused_pid(), tid);
}

Recording& Recording::text_feature(uint64_t id, const std::string& text) {
    features_[id] = counted_text(text);
    return *this;
}

Recording& Recording::build_id(const std::string& path, const std::string& id) {
    build_ids_ += whole_record(67, PERF_RECORD_MISC_USER | 1 << 15,
                               bytes_of(-1) + (id + std::string(20, '\0')).substr(0, 20) +
                                   bytes_of(static_cast<uint32_t>(id.size())) + padded(path, 64));
    return *this;
}

Recording& Recording::compress(size_t piece_size, uint32_t type) {
    std::string packed(ZSTD_compressBound(data_.size()), '\0');
    packed.resize(ZSTD_compress(packed.data(), packed.size(), data_.data(), data_.size(), 1));
    data_.clear();
    for (size_t at = 0; at < packed.size(); at += piece_size) {
        const std::string piece = packed.substr(at, piece_size);
        record(type, 0, type == 81 ? piece : words({piece.size()}) + padded(piece));
    }
    return *this;
}

std::string Recording::pipe_layout() const {
    std::string head = "PERFILE2" + words({16});
    for (size_t index = 0; index < events_.size(); ++index) {
        head += whole_record(64, 0, attr_of(events_[index]) + words({id_of_event(index)}));
        head += whole_record(78, 0, words({2, id_of_event(index)}) + padded(events_[index].name));
    }
    for (const auto& [id, content] : features_) {
        head += whole_record(80, 0, words({id}) + content);
    }
    return head + build_ids_ + data_;
}

std::string Recording::file_layout() const {
    constexpr uint64_t header_size = 104;
    std::map<uint64_t, std::string> features = features_;
    features[2] = build_ids_;
    features[12] = bytes_of(static_cast<uint32_t>(events_.size()), uint32_t{sizeof(perf_event_attr)});
    std::string ids;
    std::string attrs;
    for (size_t index = 0; index < events_.size(); ++index) {
        attrs += attr_of(events_[index]) + words({header_size + ids.size(), 8});
        ids += words({id_of_event(index)});
        features[12] += attr_of(events_[index]) + bytes_of(1) + counted_text(events_[index].name) +
                        words({id_of_event(index)});
    }
    const uint64_t data_offset = header_size + ids.size() + attrs.size();
    uint64_t present = 0;
    std::string table;
    std::string sections;
    for (const auto& [id, content] : features) {
        present |= uint64_t{1} << id;
        table += words({data_offset + data_.size() + 16 * features.size() + sections.size(), content.size()});
        sections += content;
    }
    return "PERFILE2" +
           words({header_size, sizeof(perf_event_attr) + 16, header_size + ids.size(), attrs.size(),
                  data_offset, data_.size(), 0, 0, present, 0, 0, 0}) +
           ids + attrs + data_ + table + sections;
}

}  // namespace perf_java::test
