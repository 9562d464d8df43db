#pragma once

#include "formats/format.h"

namespace perf_java {

/// Reads any format, told from the content, and gives the track of one event. Its frames are not spelled yet.
/// Throws if it is unknown or the input has no samples.
Profile read_profile(Input& input, const ReadOptions& options = {});

/// Reads and merges the files. No path, or "-", is stdin. The caller prints `info.warnings`.
Profile read_profiles(const std::vector<std::string>& paths, const ReadOptions& options = {});

/// One input of a comparison. Unlike the others, it gives an empty profile for a `quiet_track`.
Profile read_compared_profile(const std::string& path, const ReadOptions& options);

/// `read_profile` and `read_profiles` with every track, unless the options name an event.
std::vector<Profile> read_tracks(Input& input, const ReadOptions& options);
std::vector<Profile> read_tracks(const std::vector<std::string>& paths, const ReadOptions& options);

}  // namespace perf_java
