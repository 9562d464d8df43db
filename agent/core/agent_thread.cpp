#include "agent/core/agent_thread.h"

#include <pthread.h>
#include <sys/eventfd.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <cerrno>
#include <cstring>
#include <mutex>

#include "agent/core/daemon_thread.h"
#include "agent/core/guard.h"
#include "agent/core/service.h"

USE_OLDEST_GLIBC(pthread_create);
USE_OLDEST_GLIBC(pthread_attr_setstacksize);

namespace perf_java::agent {
namespace {

constexpr const char* agent_thread_name = "perf-java agent";

/// What other threads share with the agent's.
struct Doorway {
    std::mutex mutex;
    std::vector<Descriptor> arrivals;
    /// An eventfd that wakes the thread. It is open exactly while one runs or is being started.
    Descriptor bell;
    /// While the Java thread is being started, a plain one serves on and leaves the arrivals to it.
    enum { absent, starting, running } java_thread = absent;
};

Doorway& doorway = immortal<Doorway>();
Service& the_service = immortal<Service>();
/// The thread that runs the service holds it all the while.
constinit std::mutex service_mutex;

/// Takes in the new clients, and gives the bell to wait on. Nothing once there is no work left for this
/// thread.
std::optional<int> admit_arrivals(bool is_java_thread) {
    const Lock lock{doorway.mutex};
    if (!is_java_thread && doorway.java_thread == Doorway::running) {
        return std::nullopt;
    }
    eventfd_t rings = 0;
    eventfd_read(doorway.bell.get(), &rings);
    for (; !doorway.arrivals.empty() && doorway.java_thread != Doorway::starting;
         doorway.arrivals.erase(doorway.arrivals.begin())) {
        the_service.add_client(std::move(doorway.arrivals.front()));
    }
    if (the_service.is_idle() && doorway.arrivals.empty()) {
        doorway.bell = {};
        doorway.java_thread = Doorway::absent;
        return std::nullopt;
    }
    return doorway.bell.get();
}

void run_service(JNIEnv* jni) {
    const std::lock_guard turn{service_mutex};
    the_service.move_to(jni);
    for (std::optional<int> bell = -1; bell;) {
        const auto work = [&] {
            if (bell = admit_arrivals(jni != nullptr); bell) {
                the_service.step(*bell);
            }
        };
        if (!run_guarded(work)) {
            the_service.give_up();
        }
    }
}

void JNICALL run_java_thread(jvmtiEnv* /*env*/, JNIEnv* jni, void* /*argument*/) {
    {
        const Lock lock{doorway.mutex};
        doorway.java_thread = Doorway::running;
        eventfd_write(doorway.bell.get(), 1);
    }
    run_service(jni);
}

void* run_plain_thread(void* /*argument*/) {
    prctl(PR_SET_NAME, agent_thread_name);
    run_service(nullptr);
    return nullptr;
}

/// Gives an errno. The thread inherits the signal mask of one of the JVM's, and so takes no signal that the
/// program keeps from those.
int start_plain_thread() {
    pthread_attr_t attributes;
    pthread_attr_init(&attributes);
    pthread_attr_setdetachstate(&attributes, PTHREAD_CREATE_DETACHED);
    pthread_attr_setstacksize(&attributes, 1 << 20);
    pthread_t thread{};
    const int error = pthread_create(&thread, &attributes, run_plain_thread, nullptr);
    pthread_attr_destroy(&attributes);
    return error;
}

Failure descriptor_failure() {
    return {AgentStatus::refused,
            std::string{"The JVM cannot open another descriptor: "} + std::strerror(errno),
            "Raise its limit on open files."};
}

Failure thread_failure(std::string cause) {
    return {AgentStatus::refused, std::move(cause),
            "It may be out of memory or of threads. Raise its limits."};
}

/// Undoes the start of a thread, and gives the connections that were waiting for it. The caller has the lock.
std::vector<Descriptor> call_off_start(bool has_earlier_thread) {
    doorway.java_thread = Doorway::absent;
    if (!has_earlier_thread) {
        doorway.bell = {};
    }
    return std::exchange(doorway.arrivals, {});
}

Failure turn_away(const std::vector<Descriptor>& clients, Failure failure) {
    const std::string record = encode_message(failure);
    for (const Descriptor& client : clients) {
        send(client.get(), record.data(), record.size(), MSG_DONTWAIT | MSG_NOSIGNAL);
    }
    return failure;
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

// A start is called off before its failure is put into words, since that may be abandoned, and an open bell
// would pass for a running thread.
Outcome hand_over(JNIEnv* jni, Descriptor connection) {
    bool has_thread = false;
    {
        const Lock lock{doorway.mutex};
        doorway.arrivals.push_back(std::move(connection));
        has_thread = static_cast<bool>(doorway.bell);
        if (has_thread && (jni == nullptr || doorway.java_thread != Doorway::absent)) {
            eventfd_write(doorway.bell.get(), 1);
            return std::nullopt;
        }
        if (!has_thread) {
            doorway.bell = Descriptor{eventfd(0, EFD_CLOEXEC | EFD_NONBLOCK)};
        }
        if (!doorway.bell) {
            const std::vector<Descriptor> clients = call_off_start(has_thread);
            return turn_away(clients, descriptor_failure());
        }
        if (jni == nullptr) {
            const int error = start_plain_thread();
            if (error == 0) {
                return std::nullopt;
            }
            const std::vector<Descriptor> clients = call_off_start(has_thread);
            return turn_away(clients,
                             thread_failure(std::string{"The JVM refused to start the agent's thread: "} +
                                            std::strerror(error)));
        }
        doorway.java_thread = Doorway::starting;
    }
    // This runs Java code, and so must not have the lock.
    const jvmtiError error = start_daemon_thread(jni, agent_thread_name, run_java_thread);
    if (error == JVMTI_ERROR_NONE) {
        return std::nullopt;
    }
    const std::vector<Descriptor> clients = [&] {
        const Lock lock{doorway.mutex};
        return call_off_start(has_thread);
    }();
    return turn_away(clients, thread_failure(refusal("to start the agent's thread", error).cause));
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
