#pragma once

#include "formats/hprof/read_traces.h"
#include "profile/recording.h"

namespace perf_java::hprof_text {

enum class SectionKind : uint8_t { cpu_samples, cpu_time, sites, monitor_time };

/// What lies between a `BEGIN` line and its `END`.
struct Section {
    SectionKind kind = SectionKind::cpu_samples;
    /// Samples or milliseconds, with those of the rows that `cutoff` dropped. SITES has none.
    uint64_t total = 0;
    std::vector<RankedRow> rows;
    bool has_end = false;

    bool operator==(const Section&) const = default;
};

/// All that was read from a file but its traces.
struct Contents {
    std::string name;
    /// The JDK's agent wrote it, and not ours.
    bool is_by_the_original = false;
    std::vector<Section> sections;
    std::vector<OldRow> old_rows;
};

/// Adds a track for each kind of section, and warnings about what the file leaves out or has wrong. `traces`
/// are on the recording's tables.
void add_tracks(const Contents& contents, Traces& traces, Recording& recording);

}  // namespace perf_java::hprof_text
