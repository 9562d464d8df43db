#pragma once

#include <array>

#include "agent/core/system.h"
#include "protocol/hprof_messages.h"

namespace perf_java::agent {

/// The library's ends of the server's sockets.
struct Channels {
    std::array<Descriptor, hprof::channel_count> ends;

    Descriptor take(hprof::Channel channel) { return std::move(ends[static_cast<size_t>(channel)]); }
};

/// Starts the perf-java that is installed with this library. The server is no child of the JVM's, and has
/// none of its descriptors.
Outcome start_server(std::string_view options, Channels& channels);

}  // namespace perf_java::agent
