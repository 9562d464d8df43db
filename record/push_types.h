#pragma once

#include <vector>

#include "profile/profile.h"

namespace perf_java {

/// What a track is sent as. Pyroscope makes `NAME:TYPE:UNIT:PERIOD_TYPE:PERIOD_UNIT` of each sample type, and
/// Grafana knows the units and the meaning of some of those ids. NAME cannot be sent: the server guesses it
/// from words in the sample types, so their names and their order matter.
struct PushTypes {
    std::vector<Metric> sample_types;
    /// For each, the index of the track's metric.
    std::vector<size_t> sources;
    Metric period_type;
};

PushTypes push_types(const Profile& track);

}  // namespace perf_java
