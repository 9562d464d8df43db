#include "perf_data/chain_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <random>

#include "os/error.h"

namespace perf_java {
namespace {

constexpr size_t largest_record_body = UINT16_MAX - sizeof(perf_event_header);

const std::string& checked_data_path(const std::string& path) {
    if (path == "-" || (path.starts_with("/dev/") && !path.starts_with("/dev/shm/"))) {
        throw UsageError{
            fmt::format("A perf.data cannot go to {}, since a file of symbols goes beside it", path),
            "Give the name of a file."};
    }
    return path;
}

std::string path_for_perf(const std::string& path) {
    const size_t name_start = path.rfind('/') + 1;
    const std::unique_ptr<char, decltype(&std::free)> folder{
        realpath((path.substr(0, name_start) + ".").c_str(), nullptr), &std::free};
    if (!folder) {
        throw errno_error(fmt::format("Cannot write {}", path));
    }
    const std::string full = fmt::format("{}/{}", folder.get(), path.substr(name_start));
    // perf takes any path that starts like this for a JIT's map.
    return full.starts_with("/tmp/perf-") ? "/tmp/." + full.substr(4) : full;
}

PerfEvent as_one_event(const RecordingHeader& header, const std::string& name) {
    PerfEvent merged{.attr = header.events().front().attr, .name = name};
    // These decide where the other records have their time and their id, so they must stay.
    merged.attr.sample_type &= PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME |
                               PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
    merged.attr.sample_type |= PERF_SAMPLE_PERIOD;
    for (const PerfEvent& event : header.events()) {
        merged.ids.insert(merged.ids.end(), event.ids.begin(), event.ids.end());
    }
    return merged;
}

}  // namespace

ChainFile::ChainFile(const std::string& path, const std::string& symbols_path)
    : data_{checked_data_path(path), 0600},
      symbols_{symbols_path, 0600},
      recorded_symbols_path_{path_for_perf(symbols_path)} {
    for (std::random_device random; build_id_.size() < 20;) {
        append_field(build_id_, uint32_t{random()});
    }
}

void ChainFile::write_record(uint32_t type, uint16_t misc, std::string_view body) {
    if (body.size() <= largest_record_body) {
        const perf_event_header head{type, misc, static_cast<uint16_t>(sizeof head + body.size())};
        data_.write({reinterpret_cast<const char*>(&head), sizeof head});
        data_.write(body);
        is_round_empty_ = type == tool_record::finished_round;
    }
}

void ChainFile::write_event(const PerfEvent& event) {
    perf_event_attr attr = event.attr;
    attr.sample_type = (attr.sample_type | PERF_SAMPLE_CALLCHAIN) &
                       ~uint64_t{PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER};
    attr.sample_regs_user = 0;
    attr.sample_stack_user = 0;
    attr.exclude_callchain_user = 0;
    attr.sample_max_stack = longest_chain;
    // A perf that is older than our headers knows a shorter attr. The 128 bytes are those of perf 5.13.
    attr.size = std::min<uint32_t>({sizeof attr, event.attr.size, 128});
    body_.assign(reinterpret_cast<const char*>(&attr), attr.size);
    for (size_t index = 0; index < event.ids.size() && body_.size() + 8 <= largest_record_body; ++index) {
        append_field(body_, event.ids[index]);
    }
    write_record(tool_record::attr, 0, body_);
}

void ChainFile::write_event_name(const PerfEvent& event) {
    if (!event.ids.empty()) {
        body_.clear();
        append_field(body_, event_update_name);
        append_field(body_, event.ids.front());
        append_zero_padding(body_.append(event.name));
        write_record(tool_record::event_update, 0, body_);
    }
}

void ChainFile::write_features(const RecordingHeader& header) {
    // The others describe the events as they were, or a compression that is gone.
    constexpr uint64_t last_about_the_machine = feature::command;
    for (const auto& [id, bytes] : header.features) {
        if ((id >= feature::host && id <= last_about_the_machine) || id == feature::clock_data) {
            body_.clear();
            append_field(body_, id);
            body_.append(bytes).resize((body_.size() + 7) / 8 * 8);
            write_record(tool_record::feature, 0, body_);
        }
    }
    if (const auto formats = header.features.find(feature::tracing_data); formats != header.features.end()) {
        std::string padded = formats->second;
        padded.resize((padded.size() + 7) / 8 * 8);
        body_.clear();
        append_field(body_, static_cast<uint32_t>(padded.size()));
        append_field(body_, uint32_t{0});
        write_record(tool_record::tracing_data, 0, body_);
        data_.write(padded);
    }
}

void ChainFile::start(const RecordingHeader& header, const std::string& merged_event) {
    const std::deque<PerfEvent> events =
        merged_event.empty() ? header.events() : std::deque{as_one_event(header, merged_event)};
    first_event_ = events.front();
    body_ = perf_data_magic;
    append_field(body_, pipe_header_size);
    data_.write(body_);
    for (const PerfEvent& event : events) {
        write_event(event);
    }
    write_features(header);
    for (const PerfEvent& event : events) {
        write_event_name(event);
    }
}

void ChainFile::copy(const PerfRecord& record) {
    write_record(record.type, record.misc, record.body);
}

void ChainFile::map_symbols(pid_t pid, uint64_t time, uint64_t start, uint64_t size) {
    MappingRecord mapping{
        .start = start, .size = size, .build_id = build_id_, .path = recorded_symbols_path_};
    // perf opens a file in the mount namespace of the last process that mapped it. Process 0 has none.
    for (const pid_t owner : {pid, 0}) {
        mapping.pid = owner;
        copy(make_mapping(body_, mapping, first_event_, time));
    }
}

void ChainFile::write(SampleRecord sample) {
    if (sample.event == nullptr) {
        sample.event = &first_event_;
        sample.id = first_event_.ids.empty() ? 0 : first_event_.ids.front();
    }
    body_.clear();
    append_sample_body(body_, sample);
    write_record(PERF_RECORD_SAMPLE, sample.misc, body_);
}

void ChainFile::end_round() {
    if (!is_round_empty_) {
        write_record(tool_record::finished_round, 0, {});
    }
}

void ChainFile::commit(std::string_view symbols) {
    end_round();
    symbols_.write(symbols);
    symbols_.commit();
    data_.commit();
}

}  // namespace perf_java
