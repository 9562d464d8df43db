#pragma once

#include <tsl/robin_map.h>

#include <chrono>
#include <deque>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "formats/perf_data/layout.h"
#include "stacks/raw_records.h"

namespace perf_java {

struct PerfEvent {
    /// The position in the recording's list.
    size_t index = 0;
    perf_event_attr attr{};
    std::vector<uint64_t> ids;
    std::string name;

    bool has(uint64_t sample_field) const { return (attr.sample_type & sample_field) != 0; }
    bool is_software(uint64_t config) const {
        return attr.type == PERF_TYPE_SOFTWARE && attr.config == config;
    }
    bool is_on_monotonic_clock() const { return attr.use_clockid && attr.clockid == CLOCK_MONOTONIC; }
};

/// What a recording says about itself. The file layout has it in sections, and the pipe layout in records.
class RecordingHeader {
public:
    /// It fills in `sampled_host`, which must outlive it.
    explicit RecordingHeader(SampledHost& sampled_host) : host{sampled_host} {}

    /// Takes in a record of perf's own that describes the recording, and passes over any other.
    void read(const PerfRecord& record);
    void add_event(std::string_view attr, std::string_view ids);
    void add_feature(uint64_t id, std::string_view bytes);

    void rename_event(size_t index, const std::string& name) { events_.at(index).name = name; }

    /// References stay valid.
    const std::deque<PerfEvent>& events() const { return events_; }
    const PerfEvent* event_with_id(uint64_t id) const;
    /// The event that a record of the kernel belongs to, or null.
    const PerfEvent* event_of(const PerfRecord& record) const;
    /// 0 for a record that has no time.
    uint64_t time_of(const PerfRecord& record) const;

    /// Whether the registers in this event's samples are those of `processor`.
    bool has_registers_of(const Arch& processor, const PerfEvent& event) const;

    SampledHost& host;
    std::string arch;
    /// The program that perf ran, and its arguments. Those may hold secrets. Empty unless they follow `--`.
    std::vector<std::string> workload;
    /// What to add to a record's time to get the time since 1970.
    std::optional<std::chrono::nanoseconds> epoch_offset;
    /// The bytes of each feature section.
    std::map<uint64_t, std::string> features;

private:
    void add_build_id(const PerfRecord& record);
    void name_events(std::string_view descriptions);

    std::deque<PerfEvent> events_;
    tsl::robin_map<uint64_t, size_t> event_by_id_;
};

}  // namespace perf_java
