#pragma once

#include <cstdint>
#include <map>
#include <string>

#include "jit/code_timeline.h"

namespace perf_java {

/// The text of a timeline's map, kept in parts by address, so that a refresh spells only what has changed.
class KeptMap {
public:
    /// Call it before the timeline takes a load or an unload of these bytes.
    void note_change(const CodeTimeline& timeline, uint64_t start, uint64_t end);
    /// The same as `timeline.map_text(options)`.
    std::string text(const CodeTimeline& timeline, const MapOptions& options);

private:
    MapOptions options_;
    /// The lines of the code that starts in each region.
    std::map<uint64_t, std::string> regions_;
    size_t last_size_ = 0;
};

}  // namespace perf_java
