#pragma once

#include "formats/gzip_writer.h"
#include "profile/profile.h"

namespace perf_java {

/// Writes a profile as viewer/profile.js reads it: a length, a JSON object, then columns of varints.
///
/// `settings` is a JSON object, which is passed on. Only what a sample uses is written. Stacks are numbered
/// in preorder, so that a stack's callees are one run of ids, and samples are in the order of their times.
void write_viewer_data(const Profile& profile, std::string_view settings, GzipWriter& output);

}  // namespace perf_java
