#pragma once

#include "formats/perf_data/header.h"
#include "os/error.h"

namespace perf_java {

/// Reads all but the records of a regular file in the file layout. Throws if its events are missing.
DataSection read_file_sections(int fd, const std::string& name, RecordingHeader& header);

Error damaged_header(const std::string& name);

}  // namespace perf_java
