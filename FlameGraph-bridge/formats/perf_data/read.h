#pragma once

#include <string_view>

#include "formats/perf_data/perf_source.h"
#include "profile/profile.h"

namespace perf_java {

/// Whether a file that starts with `head` is a perf.data, of either byte order. Needs 8 bytes.
bool looks_like_perf_data(std::string_view head);

/// Reads the regular file `fd` from its start, whatever its offset. Other input goes through a PerfStream.
Profile read_perf_data(int fd, PerfStreamOptions options);

}  // namespace perf_java
