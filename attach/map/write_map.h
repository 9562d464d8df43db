#pragma once

#include <chrono>
#include <cstddef>
#include <string>
#include <string_view>
#include <vector>

#include "attach/find/jvm.h"

namespace perf_java {

enum class MapSource { automatic, agent, memory, jcmd };

std::string_view name_of(MapSource source);

struct MapRequest {
    /// perf-map-agent's options, such as "unfoldall,dottedclass". Unknown words are ignored.
    /// With `follow` or `jitdump` the agent goes on keeping the map fresh, until `unfollow`.
    std::string options;
    MapSource via = MapSource::automatic;
    std::chrono::nanoseconds timeout = default_attach_timeout;
};

struct WrittenMap {
    /// /tmp/perf-PID.map, as the caller sees it.
    std::string path;
    size_t lines = 0;
    /// Never `automatic`.
    MapSource via = MapSource::agent;
    /// For the user: why it fell back, and what the map lacks.
    std::vector<std::string> notes;
};

/// Writes the JVM's perf map, whole or not at all, in the caller's /tmp and in the JVM's. Prints only
/// what `connect_agent` does.
/// Several threads may call it at once.
WrittenMap write_map(const Jvm& jvm, const MapRequest& request);

}  // namespace perf_java
