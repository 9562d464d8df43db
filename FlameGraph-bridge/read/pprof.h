#pragma once

#include <functional>
#include <span>
#include <string>
#include <string_view>

#include "profile/profile.h"

namespace perf_java {

/// Whether an input is pprof, gzipped or not, by its first few kilobytes.
bool looks_like_pprof(std::string_view head);

/// Fills a buffer with the input's next bytes and gives their number, which is 0 at the end.
using ReadBytes = std::function<size_t(std::span<char> buffer)>;

/// Reads pprof, gzipped or not, from any program. The file's default sample type becomes the first metric.
///
/// The profile keeps times if `detail` asks for them and the file has them. Throws, naming `name`, if the
/// input is damaged or past the limits in docs/pprof.md.
Profile read_pprof(const ReadBytes& read_bytes, const std::string& name, Detail detail = Detail::times);
Profile read_pprof(std::string_view bytes, const std::string& name, Detail detail = Detail::times);

}  // namespace perf_java
