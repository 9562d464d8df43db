#pragma once

#include "formats/jfr/write_events.h"

namespace perf_java::jfr::writer {

/// Writes each sample as one event of a new type, as layout.h describes it, and gives that type. It follows
/// `earlier`, the file's own types so far. `replaced` are the standard types that have the same samples.
TypeDeclaration write_own_type(const Profile& track, std::span<const TypeDeclaration> earlier,
                               const std::set<uint64_t>& replaced, EventSink& events);

}  // namespace perf_java::jfr::writer
