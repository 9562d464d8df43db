#include "agent/core/agent_thread.h"

#include <sys/eventfd.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <mutex>

#include "agent/core/daemon_thread.h"
#include "agent/core/guard.h"
#include "agent/core/service.h"

namespace perf_java::agent {
namespace {

/// What other threads share with the agent's.
struct Doorway {
    std::mutex mutex;
    std::vector<Descriptor> arrivals;
    /// An eventfd that wakes the thread. It is open exactly while that runs.
    Descriptor bell;
};

Doorway& doorway = immortal<Doorway>();

/// Takes in the new clients, and gives the bell to wait on. Nothing once there is no work left.
std::optional<int> admit_arrivals(Service& service) {
    const Lock lock{doorway.mutex};
    eventfd_t rings = 0;
    if (!doorway.arrivals.empty()) {
        eventfd_read(doorway.bell.get(), &rings);
    }
    for (; !doorway.arrivals.empty(); doorway.arrivals.erase(doorway.arrivals.begin())) {
        service.add_client(std::move(doorway.arrivals.front()));
    }
    if (service.is_idle()) {
        doorway.bell = {};
        return std::nullopt;
    }
    return doorway.bell.get();
}

void JNICALL run_agent_thread(jvmtiEnv* /*env*/, JNIEnv* jni, void* /*argument*/) {
    Service service{jni};
    for (std::optional<int> bell = -1; bell;) {
        const auto work = [&] {
            if (bell = admit_arrivals(service); bell) {
                service.step(*bell);
            }
        };
        if (!run_guarded(work)) {
            service.give_up();
        }
    }
}

Failure descriptor_failure() {
    return {AgentStatus::refused,
            std::string{"The JVM cannot open another descriptor: "} + std::strerror(errno),
            "Raise its limit on open files."};
}

/// Gives the connections that were waiting for the thread.
std::vector<Descriptor> close_doorway() {
    const Lock lock{doorway.mutex};
    doorway.bell = {};
    return std::exchange(doorway.arrivals, {});
}

Outcome await_own_answer(int socket, Time deadline) {
    std::string input;
    char buffer[4096];
    while (wait_until_ready({socket, POLLIN}, deadline)) {
        const ssize_t size = TEMP_FAILURE_RETRY(read(socket, buffer, sizeof buffer));
        if (size <= 0) {
            break;
        }
        input.append(buffer, size);
        std::string_view rest = input;
        while (std::optional<Record> record = take_record(rest)) {
            const AgentMessage message = decode_message(*record);
            if (const auto* failure = std::get_if<Failure>(&message)) {
                return *failure;
            }
            if (std::holds_alternative<Answer>(message)) {
                return std::nullopt;
            }
        }
    }
    return Failure{AgentStatus::timed_out, "The agent's thread did not answer", "Try again."};
}

}  // namespace

Outcome hand_over(JNIEnv* jni, Descriptor connection) {
    Outcome failure;
    {
        const Lock lock{doorway.mutex};
        doorway.arrivals.push_back(std::move(connection));
        if (doorway.bell) {
            eventfd_write(doorway.bell.get(), 1);
            return std::nullopt;
        }
        doorway.bell = Descriptor{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
        if (!doorway.bell) {
            failure = descriptor_failure();
        }
    }
    const jvmtiError error =
        failure ? JVMTI_ERROR_INTERNAL : start_daemon_thread(jni, "perf-java agent", run_agent_thread);
    if (error == JVMTI_ERROR_NONE) {
        return std::nullopt;
    }
    // First, since what follows may be abandoned, and an open bell would pass for a running thread.
    const std::vector<Descriptor> turned_away = close_doorway();
    if (!failure) {
        failure = refusal("to start the agent's thread", error);
        failure->fix = "It may be out of memory or of threads. Raise its limits.";
    }
    const std::string record = encode_message(*failure);
    for (const Descriptor& client : turned_away) {
        send(client.get(), record.data(), record.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    }
    return failure;
}

Outcome ask_agent_thread(JNIEnv* jni, const AgentRequest& request, Time timeout) {
    int ends[2];
    if (socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC | SOCK_NONBLOCK, 0, ends) != 0) {
        return descriptor_failure();
    }
    const Descriptor own_end{ends[0]};
    Descriptor other_end{ends[1]};
    if (!write_whole(own_end.get(), encode_request(request))) {
        return Failure{AgentStatus::bad_option, "The options are too long", "Give each option once."};
    }
    if (Outcome failure = hand_over(jni, std::move(other_end))) {
        return failure;
    }
    return await_own_answer(own_end.get(), now() + timeout);
}

bool agent_thread_runs() {
    const Lock lock{doorway.mutex};
    return static_cast<bool>(doorway.bell);
}

}  // namespace perf_java::agent
