// The ways into the agent: -agentpath or libhprof.so at start-up, and `load` through the attach mechanism.
//
// From JDK 21 on, a JVM's first JVMTI environment slows each switch of a virtual thread for good
// (JvmtiExport::get_jvmti_interface in prims/jvmtiExport.cpp). So none is made for a client that needs none.

#include <fcntl.h>
#include <sys/socket.h>
#include <unistd.h>

#include <algorithm>

#include "agent/core/agent_thread.h"
#include "agent/core/event_source.h"
#include "jit/map_options.h"

namespace perf_java::agent {
namespace {

using std::chrono::seconds;

constexpr seconds longest_wait_for_request{5};
constexpr seconds longest_wait_at_start{10};
constexpr seconds longest_wait_at_exit{8};
constexpr seconds longest_wait_for_files{60};

/// What -agentpath asked for, which has to wait until the JVM can run a thread.
struct StartUp {
    std::vector<Descriptor> connections;
    std::optional<AgentRequest> follow;
};

StartUp& start_up = immortal<StartUp>();

void print_start_up_problem(const std::string& problem) {
    write_whole(STDERR_FILENO, "libperfmap.so: " + clean_name(problem) + '\n');
}

void on_jvm_start(JNIEnv* jni) {
    if (const std::optional<AgentRequest>& request = start_up.follow) {
        const Outcome failure = ask_agent_thread(jni, *request, longest_wait_at_start);
        if (failure && parse_agent_options(request->options).folder != AgentOptions{}.folder) {
            print_start_up_problem("bad option dir. " + failure->cause);
        }
    }
    if (!start_up.connections.empty()) {
        for (Descriptor& connection : std::exchange(start_up.connections, {})) {
            hand_over(jni, std::move(connection));
        }
        // Clients are served in their order, so after this answer their events are on.
        ask_agent_thread(jni, {.verb = Verb::sync}, longest_wait_at_start);
    }
}

/// JVMTI tells of the exit while its calls still work. Without it, Agent_OnUnload does, once for each load.
void on_jvm_exit() {
    static constinit std::atomic<bool> has_exited{false};
    if (!has_exited.exchange(true) && agent_thread_runs()) {
        ask_agent_thread(nullptr, {.verb = Verb::jvm_exit}, longest_wait_at_exit);
    }
}

AgentStatus set_up_jvmti(JavaVM* jvm) {
    if (jvmti != nullptr) {
        return AgentStatus::ok;
    }
    jvmtiEnv* env = nullptr;
    if (const jint result = jvm->GetEnv(reinterpret_cast<void**>(&env), JVMTI_VERSION_1_2);
        result != JNI_OK) {
        return result == JNI_EDETACHED ? AgentStatus::not_live : AgentStatus::refused;
    }
    constexpr jvmtiCapabilities names{.can_get_source_file_name = 1, .can_get_line_numbers = 1};
    jvmtiEventCallbacks callbacks{
        .VMInit = [](jvmtiEnv*, JNIEnv* jni, jthread) { run_guarded([&] { on_jvm_start(jni); }); },
        .VMDeath = [](jvmtiEnv*, JNIEnv*) { run_guarded([] { on_jvm_exit(); }); }};
    for (EventSource* source : event_sources()) {
        source->install(callbacks);
    }
    java_vm = jvm;
    jvmti = env;
    if (env->AddCapabilities(&names) != JVMTI_ERROR_NONE ||
        env->SetEventCallbacks(&callbacks, sizeof callbacks) != JVMTI_ERROR_NONE ||
        env->SetEventNotificationMode(JVMTI_ENABLE, JVMTI_EVENT_VM_INIT, nullptr) != JVMTI_ERROR_NONE ||
        env->SetEventNotificationMode(JVMTI_ENABLE, JVMTI_EVENT_VM_DEATH, nullptr) != JVMTI_ERROR_NONE) {
        jvmti = nullptr;
        env->DisposeEnvironment();
        return AgentStatus::refused;
    }
    return AgentStatus::ok;
}

/// The variable that names the socket outlives the recorder, and then anyone could listen there.
bool is_trusted_listener(const Descriptor& connection) {
    ucred peer{};
    socklen_t size = sizeof peer;
    return getsockopt(connection.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
           (peer.uid == 0 || peer.uid == geteuid());
}

/// Leaves the request in the socket, for the agent's thread.
std::optional<AgentRequest> peek_at_request(const Descriptor& connection) {
    char buffer[4096];
    if (!wait_until_ready({connection.get(), POLLIN}, now() + longest_wait_for_request)) {
        return std::nullopt;
    }
    std::string_view bytes(buffer,
                           std::max<ssize_t>(recv(connection.get(), buffer, sizeof buffer, MSG_PEEK), 0));
    const std::optional<Record> record = take_record(bytes);
    return record ? decode_request(*record) : std::nullopt;
}

void load_at_start(JavaVM* jvm, std::string_view text) {
    const AgentOptions options = parse_agent_options(text);
    if (!options.unknown.empty()) {
        print_start_up_problem("ignoring the bad option '" + options.unknown.front() + "'. The options are " +
                               std::string{known_options});
    }
    Descriptor connection;
    std::optional<AgentRequest> request;
    if (!options.socket.empty()) {
        connection = connect_to(options.socket);
        request = connection && is_trusted_listener(connection) ? peek_at_request(connection) : std::nullopt;
    }
    const bool follows = !options.unfollow && (options.follow || options.socket.empty());
    const bool sees_exceptions = options.exceptions || (request && request->topics.has(Topic::exceptions));
    if (request && request->options == no_jvmti_word) {
        hand_over(nullptr, std::exchange(connection, {}));
        request.reset();
    }
    if (!(request || follows || sees_exceptions) || set_up_jvmti(jvm) != AgentStatus::ok) {
        return;
    }
    if (sees_exceptions) {
        reserve_exception_events();
    }
    if (follows) {
        start_up.follow = {.verb = Verb::follow, .options = std::string{text}, .since = now()};
    }
    if (request) {
        start_up.connections.push_back(std::move(connection));
    }
}

void take_client_at_start(JavaVM* jvm, Descriptor connection) {
    if (fcntl(connection.get(), F_SETFL, O_NONBLOCK) == 0 && peek_at_request(connection) &&
        set_up_jvmti(jvm) == AgentStatus::ok) {
        start_up.connections.push_back(std::move(connection));
    }
}

/// Those JDKs load an agent while they are still starting. Only JVMTI tells of that, and there it costs
/// nothing.
bool is_before_jdk_21(JavaVM* jvm) {
    constexpr jint jni_version_21 = 0x00150000;
    void* jni = nullptr;
    return jvm->GetEnv(&jni, jni_version_21) != JNI_OK;
}

AgentStatus load_on_attach(JavaVM* jvm, std::string_view text) {
    const AgentOptions options = parse_agent_options(text);
    // First of all, so that a request that a stopped JVM runs too late does nothing.
    Descriptor connection = options.socket.empty() ? Descriptor{} : connect_to(options.socket);
    if (!options.socket.empty() && !connection) {
        return AgentStatus::cannot_connect;
    }
    // perf-map-agent ignores unknown words, and its users' scripts pass some. A bad value is ours to refuse.
    for (const std::string& word : options.unknown) {
        if (word.find('=') != std::string::npos || word == "dir") {
            return AgentStatus::bad_option;
        }
    }
    const auto has_word = [&](std::string_view word) {
        return std::ranges::count(options.unknown, word) != 0;
    };
    if (has_word(no_new_jvmti_word) && jvmti == nullptr) {
        return AgentStatus::has_no_jvmti;
    }
    JNIEnv* jni = nullptr;
    const bool needs_jvmti = connection ? !has_word(no_jvmti_word) : !options.unfollow;
    if (needs_jvmti || is_before_jdk_21(jvm)) {
        if (const AgentStatus status = set_up_jvmti(jvm); status != AgentStatus::ok) {
            return status;
        }
        if (jvmtiPhase phase{}; jvmti->GetPhase(&phase) != JVMTI_ERROR_NONE || phase != JVMTI_PHASE_LIVE ||
                                jvm->GetEnv(reinterpret_cast<void**>(&jni), JNI_VERSION_1_6) != JNI_OK) {
            return AgentStatus::not_live;
        }
    }
    if (connection) {
        // A failure goes to the client, with its cause.
        hand_over(jni, std::move(connection));
        return AgentStatus::ok;
    }
    const Verb verb = options.unfollow ? Verb::unfollow : options.follow ? Verb::follow : Verb::write_map;
    const Outcome failure =
        ask_agent_thread(jni, {.verb = verb, .options = std::string{text}}, longest_wait_for_files);
    return failure ? failure->status : AgentStatus::ok;
}

jint enter(JavaVM* jvm, const char* options, bool is_start_up) {
    const std::string_view text = options != nullptr ? options : "";
    java_vm = jvm;
    // At start-up any other result would stop the JVM.
    AgentStatus status = is_start_up ? AgentStatus::ok : AgentStatus::refused;
    run_guarded([&] { is_start_up ? load_at_start(jvm, text) : void(status = load_on_attach(jvm, text)); });
    return static_cast<jint>(status);
}

/// A JVM may have this library under several paths. The first copy that speaks our protocol serves for all,
/// unless the client wants what an older one may not know.
jint enter_first_copy(JavaVM* jvm, const char* options, bool is_start_up) {
    static_assert(protocol_version == 1, "The exported name carries the version");
    static const auto first_copy = [] {
        std::vector<void*> copies;
        run_guarded([&] { copies = find_exports("perf_java_agent_1"); });
        return copies.empty() ? &enter : reinterpret_cast<decltype(&enter)>(copies.front());
    }();
    const bool serves_itself = options != nullptr && std::string_view{options}.starts_with(own_copy_option);
    return (serves_itself ? &enter : first_copy)(jvm, options, is_start_up);
}

}  // namespace
}  // namespace perf_java::agent

extern "C" {

JNIEXPORT jint perf_java_agent_1(JavaVM* jvm, const char* options, bool is_start_up) {
    return perf_java::agent::enter(jvm, options, is_start_up);
}

/// For another library's Agent_OnLoad: as `connect=`, but with a connected socket, which it takes over.
JNIEXPORT void perf_java_take_client(JavaVM* jvm, int socket) {
    using namespace perf_java::agent;
    run_guarded([&] { take_client_at_start(jvm, Descriptor{socket}); });
}

JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM* jvm, char* options, void* /*reserved*/) {
    return perf_java::agent::enter_first_copy(jvm, options, true);
}

JNIEXPORT jint JNICALL Agent_OnAttach(JavaVM* jvm, char* options, void* /*reserved*/) {
    return perf_java::agent::enter_first_copy(jvm, options, false);
}

JNIEXPORT void JNICALL Agent_OnUnload(JavaVM* /*jvm*/) {
    perf_java::agent::run_guarded([] { perf_java::agent::on_jvm_exit(); });
}
}
