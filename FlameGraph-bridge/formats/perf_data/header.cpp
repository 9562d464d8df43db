#include "formats/perf_data/header.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>

#include "os/error.h"

namespace perf_java {
namespace {

/// For a recording that was cut before perf wrote the names.
std::string usual_event_name(const perf_event_attr& attr) {
    constexpr std::array hardware{"cycles",   "instructions",  "cache-references", "cache-misses",
                                  "branches", "branch-misses", "bus-cycles"};
    constexpr std::array software{"cpu-clock",        "task-clock",   "page-faults",  "context-switches",
                                  "cpu-migrations",   "minor-faults", "major-faults", "alignment-faults",
                                  "emulation-faults", "dummy"};
    if (attr.type == PERF_TYPE_HARDWARE && static_cast<uint32_t>(attr.config) < hardware.size()) {
        return hardware[static_cast<uint32_t>(attr.config)];
    }
    if (attr.type == PERF_TYPE_SOFTWARE && attr.config < software.size()) {
        return software[attr.config];
    }
    return fmt::format("event-{}-{:#x}", attr.type, attr.config);
}

size_t size_of_fields(const PerfEvent& event, uint64_t fields) {
    return 8 * static_cast<size_t>(std::popcount(event.attr.sample_type & fields));
}

uint64_t word_at(std::string_view bytes, size_t offset) {
    return ByteReader{bytes.substr(std::min(offset, bytes.size()))}.u64();
}

/// Records other than samples have their time and id at their end.
uint64_t word_before_end(std::string_view bytes, size_t distance) {
    return distance > bytes.size() ? 0 : word_at(bytes, bytes.size() - distance);
}

}  // namespace

void RecordingHeader::read(const PerfRecord& record) {
    ByteReader reader{record.body};
    if (record.type == tool_record::attr) {
        const uint32_t size = word_at(record.body, 0) >> 32;
        const std::string_view attr = reader.bytes(size);
        if (reader.is_good() && size >= PERF_ATTR_SIZE_VER0) {
            add_event(attr, reader.rest());
        }
    } else if (record.type == tool_record::feature) {
        const uint64_t id = reader.u64();
        add_feature(id, reader.rest());
    } else if (record.type == tool_record::build_id) {
        add_build_id(record);
    } else if (record.type == tool_record::event_update && reader.u64() == event_update_name) {
        if (const PerfEvent* event = event_with_id(reader.u64())) {
            events_[event->index].name = ByteReader::before_zero(reader.rest());
        }
    }
}

void RecordingHeader::add_event(std::string_view attr, std::string_view ids) {
    // `perf record -e '*:*'` has a few thousand.
    constexpr size_t most_events = 65'536;
    if (events_.size() == most_events) {
        throw Error{"The recording has more than 65,536 events",
                    "It is damaged. Copy it again, or record again."};
    }
    PerfEvent& event = events_.emplace_back(PerfEvent{.index = events_.size()});
    attr.copy(reinterpret_cast<char*>(&event.attr), sizeof event.attr);
    event.name = usual_event_name(event.attr);
    for (ByteReader reader{ids}; reader.rest().size() >= 8;) {
        event_by_id_[event.ids.emplace_back(reader.u64())] = event.index;
    }
}

void RecordingHeader::add_feature(uint64_t id, std::string_view bytes) {
    if (id >= feature::count) {
        return;
    }
    features[id] = bytes;
    ByteReader reader{bytes};
    if (id == feature::host) {
        host.name = reader.text();
    } else if (id == feature::os_release) {
        host.os_release = reader.text();
    } else if (id == feature::arch) {
        arch = reader.text();
    } else if (id == feature::command) {
        workload.clear();
        bool is_past_dashes = false;
        for (uint32_t left = reader.u32(); left > 0 && reader.is_good(); --left) {
            const std::string_view word = reader.text();
            if (is_past_dashes) {
                workload.emplace_back(word);
            }
            is_past_dashes |= word == "--";
        }
    } else if (id == feature::event_descriptions) {
        name_events(bytes);
    } else if (id == feature::clock_data) {
        reader.bytes(8);
        const uint64_t since_epoch = reader.u64();
        epoch_offset = std::chrono::nanoseconds{static_cast<int64_t>(since_epoch - reader.u64())};
    } else if (id == feature::build_id) {
        while (reader.is_good() && !reader.rest().empty()) {
            const auto head = reader.read<perf_event_header>();
            add_build_id({tool_record::build_id, head.misc, reader.bytes(head.size - sizeof head)});
        }
    }
}

void RecordingHeader::add_build_id(const PerfRecord& record) {
    ByteReader reader{record.body};
    reader.u32();
    std::string_view id = reader.bytes(20);
    const uint8_t size = reader.u32() & 0xff;
    if (!reader.is_good()) {
        return;
    }
    if ((record.misc & build_id_has_size) != 0) {
        id = id.substr(0, size);
    }
    std::vector<std::string>& ids = host.build_ids[std::string{ByteReader::before_zero(reader.rest())}];
    if (std::ranges::find(ids, id) == ids.end()) {
        ids.emplace_back(id);
    }
}

void RecordingHeader::name_events(std::string_view descriptions) {
    ByteReader reader{descriptions};
    const size_t count = std::min<size_t>(reader.u32(), events_.size());
    const uint32_t attr_size = reader.u32();
    for (size_t index = 0; index < count; ++index) {
        reader.bytes(attr_size);
        const uint32_t id_count = reader.u32();
        const std::string_view name = reader.text();
        reader.array(id_count, 8);
        if (reader.is_good() && !name.empty()) {
            events_[index].name = name;
        }
    }
}

bool RecordingHeader::has_registers_of(const Arch& processor, const PerfEvent& event) const {
    if (!arch.empty()) {
        return arch == processor.name;
    }
    // A file that was cut does not name its processor. On arm64 the last register is the pc, which every
    // snapshot has, and perf may add SVE's vector length.
    constexpr uint64_t vector_length = uint64_t{1} << 46;
    const uint64_t mask = event.attr.sample_regs_user;
    return processor.name == "aarch64" ? (mask & ~vector_length) >> (processor.perf_register_count - 1) == 1
                                       : mask >> processor.perf_register_count == 0;
}

const PerfEvent* RecordingHeader::event_with_id(uint64_t id) const {
    const auto found = event_by_id_.find(id);
    return found == event_by_id_.end() ? nullptr : &events_[found->second];
}

const PerfEvent* RecordingHeader::event_of(const PerfRecord& record) const {
    if (events_.empty()) {
        return nullptr;
    }
    // perf makes sure that the id has the same place in the records of all events.
    const PerfEvent& first = events_.front();
    if (events_.size() == 1 || !first.has(PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_ID)) {
        return &first;
    }
    const bool is_outermost = first.has(PERF_SAMPLE_IDENTIFIER);
    uint64_t id = 0;
    if (record.type == PERF_RECORD_SAMPLE) {
        constexpr uint64_t before = PERF_SAMPLE_IP | PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_ADDR;
        id = word_at(record.body, is_outermost ? 0 : size_of_fields(first, before));
    } else if (first.attr.sample_id_all) {
        constexpr uint64_t after = PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU;
        id = word_before_end(record.body, 8 + (is_outermost ? 0 : size_of_fields(first, after)));
    }
    return id == 0 ? &first : event_with_id(id);
}

uint64_t RecordingHeader::time_of(const PerfRecord& record) const {
    const PerfEvent* event = event_of(record);
    if (event == nullptr || !event->has(PERF_SAMPLE_TIME)) {
        return 0;
    }
    constexpr uint64_t before = PERF_SAMPLE_IDENTIFIER | PERF_SAMPLE_IP | PERF_SAMPLE_TID;
    constexpr uint64_t after =
        PERF_SAMPLE_ID | PERF_SAMPLE_STREAM_ID | PERF_SAMPLE_CPU | PERF_SAMPLE_IDENTIFIER;
    uint64_t time = 0;
    if (record.type == PERF_RECORD_SAMPLE) {
        time = word_at(record.body, size_of_fields(*event, before));
    } else if (event->attr.sample_id_all) {
        time = word_before_end(record.body, 8 + size_of_fields(*event, after));
    }
    return time > INT64_MAX ? 0 : time;
}

}  // namespace perf_java
