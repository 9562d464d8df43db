#pragma once

#include <optional>
#include <variant>

#include "jit/records.h"
#include "protocol/hprof_settings.h"
#include "protocol/hprof_threads.h"

/// Between libhprof.so and its server, `perf-java hprof-server`. The two are installed together, so this has
/// no version.
///
/// The server speaks only when it is waited for, or as it gives up: one Reply to its start, and two to each
/// DumpRequest. The first of those says that it has taken its recordings, which the heap's part of the dump
/// would disturb. While it works on a reply, it sends a Pulse each second.
namespace perf_java::hprof {

constexpr const char* server_command = "hprof-server";

/// The descriptors that the server starts with, from `first_channel` on. All but the last are sockets.
enum class Channel : uint8_t {
    messages,
    heap,
    /// Connections to libperfmap.so.
    samples,
    locks,
    calls,
    /// The JVM's /proc/self/mem, which Yama keeps from a process that is not its ancestor.
    memory,
};
constexpr int first_channel = 3;
constexpr int channel_count = static_cast<int>(Channel::memory) + 1;

struct ThreadEnd {
    ThreadNumber number = 0;
};

/// These and MonitorUse come ahead of their DumpRequest.
struct ThreadStack {
    ThreadNumber number = 0;
    /// JVMTI's bits.
    uint32_t state = 0;
    std::vector<TraceFrame> frames;
};

struct DumpRequest {
    /// The JVM is exiting. With `doe=n` this only ends the file.
    bool is_last = false;
    /// The messages since the last request for which the library had no room.
    uint64_t dropped = 0;
};

struct Pulse {};

struct Reply {
    /// The server has ended. At the start, the JVM is to exit with this status.
    std::optional<uint32_t> exit_status;
    /// For the JVM's streams.
    std::string out;
    std::string err;
    /// At the start.
    Settings settings;
    std::string agent_path;
};

using Message =
    std::variant<ThreadStart, ThreadEnd, WaitLine, ThreadStack, MonitorUse, DumpRequest, Pulse, Reply>;

std::string encode(const Message& message);
/// Nothing for a damaged record.
std::optional<Message> decode(Record record);

}  // namespace perf_java::hprof
