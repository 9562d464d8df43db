#include "agent/core/client_jobs.h"

#include <cerrno>
#include <cstring>

namespace perf_java::agent {
namespace {

CallJob::Send sender_to(Client& client) {
    return [&client](const AgentMessage& message) { client.send(message); };
}

}  // namespace

/// The kernel checks who may read this file when it is opened. A client that may load an agent gains no right
/// by it.
void lend_memory(Client& client) {
    const Descriptor memory = open_own_memory();
    if (!memory || !client.answer_with(memory)) {
        client.send(Failure{AgentStatus::refused,
                            std::string{"The JVM cannot lend its memory: "} + std::strerror(errno),
                            "It must be dumpable, and have /proc mounted."});
    }
}

Outcome start_timers(Client& client, const AgentRequest& request) {
    client.timers = std::make_unique<ThreadTimers>();
    Outcome failure = client.timers->start(client.take_descriptor(), request.interval);
    if (failure) {
        client.timers.reset();
    }
    return failure;
}

Outcome start_native_memory(Client& client, const AgentRequest& request) {
    client.native_memory.reset();
    client.native_memory = std::make_unique<NativeMemoryJob>();
    Outcome failure = client.native_memory->start(client.take_descriptor(), request);
    if (failure) {
        client.native_memory.reset();
    }
    return failure;
}

void report_calls(Client& client, Reading reading) {
    if (client.calls) {
        client.calls->report(reading, sender_to(client));
    }
}

void keep_sampling_up(Client& client) {
    if (client.calls) {
        client.calls->keep_up(client.is_behind(), sender_to(client));
    }
    if (client.native_memory) {
        client.native_memory->keep_up();
    }
    if (const Outcome failure = client.timers ? client.timers->keep_up() : Outcome{}) {
        client.timers.reset();
        client.send(*failure);
    }
}

/// Under Yama, only the process itself may read this file.
std::string locate_thread(const std::string& tid) {
    if (tid == std::to_string(current_tid())) {
        return std::string{the_agent_itself};
    }
    const bool is_number = tid.find_first_not_of("0123456789") == std::string::npos;
    return is_number ? read_small_file(("/proc/self/task/" + tid + "/syscall").c_str()) : "";
}

}  // namespace perf_java::agent
