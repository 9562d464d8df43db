// libhprof.so: what a JVM loads for -agentlib:hprof and -Xrunhprof.
//
// It starts perf-java as its server, which reads the options and writes the file. The samples, the contended
// locks and the calls go there from libperfmap.so, as they do in any recording. This library adds what only
// HPROF has: numbered threads, waits, the monitors' owners, the heap, and the moments at which to dump.
//
// Its JVMTI environment is older than that of libperfmap.so, so it hears first of the JVM's exit, and the
// last dump finds the agent still at work.

#include <dlfcn.h>
#include <fcntl.h>
#include <poll.h>
#include <unistd.h>

#include <atomic>
#include <cstdlib>

#include "agent/core/guard.h"
#include "agent/core/java.h"
#include "agent/hprof/dump_thread.h"
#include "agent/hprof/heap_side.h"
#include "agent/hprof/jvm_flags.h"
#include "agent/hprof/monitor_dump.h"
#include "agent/hprof/object_waits.h"
#include "agent/hprof/server_link.h"
#include "agent/hprof/server_start.h"
#include "agent/hprof/thread_numbers.h"

USE_OLDEST_GLIBC(dlopen);
USE_OLDEST_GLIBC(dlsym);
USE_OLDEST_GLIBC(dlerror);
USE_OLDEST_GLIBC(pthread_mutex_trylock);

extern "C" {
JNIEXPORT bool perf_java_hprof_is_loaded = false;
}

namespace perf_java::agent {
namespace {

struct Profiling {
    hprof::Settings settings;
    /// Its holder talks to the server. Only another dump waits for it, so it may be held across calls to the
    /// JVM.
    std::mutex turn;
    std::atomic<bool> has_ended;
    std::atomic<bool> is_leaving;
    int32_t pid = 0;

    bool has_heap() const { return settings.heap_sites || settings.heap_dump; }
    bool has_sections(bool is_last_dump) const { return !is_last_dump || settings.dumps_on_exit; }
};

Profiling& profiling = immortal<Profiling>();

void print_for_server(const hprof::Reply& reply) {
    write_whole(STDOUT_FILENO, reply.out);
    write_whole(STDERR_FILENO, reply.err);
}

/// Needs the turn. `last_reply` is null if the server has fallen silent, or has not been asked.
void end_profiling(const hprof::Reply* last_reply) {
    if (profiling.has_ended.exchange(true)) {
        return;
    }
    const std::optional<hprof::Reply> unread = close_link();
    if (last_reply == nullptr) {
        write_whole(STDERR_FILENO,
                    unread && unread->exit_status
                        ? unread->err
                        : "HPROF ERROR: The perf-java process that writes the profile has ended or "
                          "does not answer. The program runs on without it.\n");
    }
    for (const jvmtiEvent event : {JVMTI_EVENT_THREAD_START, JVMTI_EVENT_THREAD_END, JVMTI_EVENT_MONITOR_WAIT,
                                   JVMTI_EVENT_MONITOR_WAITED, JVMTI_EVENT_DATA_DUMP_REQUEST}) {
        jvmti->SetEventNotificationMode(JVMTI_DISABLE, event, nullptr);
    }
    stop_dump_thread();
    if (profiling.has_heap()) {
        run_guarded([] { stop_heap_side(); });
    }
}

/// Prints the server's next reply. False if there will be no other.
bool pass_on_reply() {
    const std::optional<hprof::Reply> reply = await_reply();
    if (reply) {
        print_for_server(*reply);
    }
    if (!reply || reply->exit_status) {
        end_profiling(reply ? &*reply : nullptr);
    }
    return !profiling.has_ended;
}

void run_dump(JNIEnv* jni, bool is_last, Garbage garbage) {
    const hprof::Settings& settings = profiling.settings;
    const bool has_sections = profiling.has_sections(is_last);
    if ((has_sections && settings.monitor && !send_monitor_dump(jni, settings.depth)) ||
        !send_to_server(hprof::DumpRequest{is_last, take_dropped_posts()})) {
        return end_profiling(nullptr);
    }
    if (pass_on_reply()) {
        if (has_sections && profiling.has_heap()) {
            dump_heap_side(jni, garbage);
        }
        pass_on_reply();
    }
}

void dump_in_turn(JNIEnv* jni, bool is_last) {
    // Without the turn, since a collection may never end once the JVM begins to exit.
    Garbage garbage = Garbage::left;
    if (!profiling.has_ended && profiling.has_heap() && profiling.has_sections(is_last)) {
        run_guarded([&] { garbage = collect_for_heap_side(jni, is_last); });
    }
    const std::lock_guard turn{profiling.turn};
    // Half a dump leaves the two sides out of step.
    if (!profiling.has_ended && !run_guarded([&] { run_dump(jni, is_last, garbage); })) {
        run_guarded([] {
            const hprof::Reply reason{.err = "HPROF ERROR: The JVM has no memory left for the dump.\n"};
            print_for_server(reason);
            end_profiling(&reason);
        });
    }
}

/// For an event on one of the program's threads. `tell` gives false if the server has gone.
template <typename Tell>
void tell_server(const Tell& tell) {
    run_guarded([&] {
        // A dump that has the turn finds that out by itself.
        if (!profiling.has_ended && !tell() && profiling.turn.try_lock()) {
            run_guarded([] { end_profiling(nullptr); });
            profiling.turn.unlock();
        }
    });
}

/// With a full heap the launcher cannot make the thread that shuts the JVM down, and just leaves `main`. The
/// JVM still runs then, and tells no agent.
void dump_before_leaving() {
    constexpr std::chrono::minutes longest_wait{2};
    if (profiling.has_ended || current_tid() != profiling.pid) {
        return;
    }
    profiling.is_leaving = true;
    request_dump();
    for (const Time deadline = now() + longest_wait; !profiling.has_ended && now() < deadline;) {
        poll(nullptr, 0, 10);
    }
}

void begin_profiling(JNIEnv* jni, jthread main_thread) {
    start_numbering_threads(jni, main_thread);
    if (profiling.settings.monitor) {
        jvmti->SetEventNotificationMode(JVMTI_ENABLE, JVMTI_EVENT_MONITOR_WAITED, nullptr);
        jvmti->SetEventNotificationMode(JVMTI_ENABLE, JVMTI_EVENT_MONITOR_WAIT, nullptr);
    }
    // Its objects are not the program's, so it comes before they are counted.
    const bool has_thread =
        start_dump_thread(jni, [](JNIEnv* own) { dump_in_turn(own, profiling.is_leaving); });
    if (profiling.has_heap()) {
        start_heap_side(jni);
    }
    if (has_thread) {
        profiling.pid = getpid();
        std::atexit(dump_before_leaving);
        jvmti->SetEventNotificationMode(JVMTI_ENABLE, JVMTI_EVENT_DATA_DUMP_REQUEST, nullptr);
    } else {
        write_whole(STDERR_FILENO,
                    "HPROF WARNING: The JVM has no thread to spare, so SIGQUIT will not dump.\n");
    }
}

constexpr jvmtiEventCallbacks hprof_callbacks{
    .VMInit =
        [](jvmtiEnv*, JNIEnv* jni, jthread thread) {
            const std::lock_guard turn{profiling.turn};
            run_guarded([&] { begin_profiling(jni, thread); });
        },
    .VMDeath = [](jvmtiEnv*, JNIEnv* jni) { dump_in_turn(jni, true); },
    .ThreadStart = [](jvmtiEnv*, JNIEnv* jni,
                      jthread thread) { run_guarded([&] { note_thread_start(jni, thread); }); },
    .ThreadEnd = [](jvmtiEnv*, JNIEnv* jni,
                    jthread thread) { tell_server([&] { return note_thread_end(jni, thread); }); },
    .DataDumpRequest = [](jvmtiEnv*) { request_dump(); },
    .MonitorWait =
        [](jvmtiEnv*, JNIEnv* jni, jthread thread, jobject monitor, jlong timeout) {
            tell_server([&] { return note_wait_start(jni, thread, monitor, timeout); });
        },
    .MonitorWaited =
        [](jvmtiEnv*, JNIEnv* jni, jthread thread, jobject monitor, jboolean /*has_timed_out*/) {
            tell_server([&] { return note_wait_end(jni, thread, monitor); });
        }};

Outcome listen_to_jvm(JavaVM* jvm) {
    java_vm = jvm;
    if (jvm->GetEnv(reinterpret_cast<void**>(&jvmti), JVMTI_VERSION_1_2) != JNI_OK) {
        return Failure{AgentStatus::refused, "This JVM has no JVMTI", {}};
    }
    jvmtiCapabilities capabilities = profiling.settings.monitor ? monitor_capabilities : jvmtiCapabilities{};
    capabilities.can_get_source_file_name = capabilities.can_get_line_numbers = 1;
    for (const jvmtiError error :
         {jvmti->AddCapabilities(&capabilities),
          jvmti->SetEventCallbacks(&hprof_callbacks, sizeof hprof_callbacks),
          jvmti->SetEventNotificationMode(JVMTI_ENABLE, JVMTI_EVENT_VM_INIT, nullptr),
          jvmti->SetEventNotificationMode(JVMTI_ENABLE, JVMTI_EVENT_VM_DEATH, nullptr)}) {
        if (error != JVMTI_ERROR_NONE) {
            return refusal("the events that HPROF needs", error);
        }
    }
    return std::nullopt;
}

Outcome connect_ordinary_agent(const std::string& path, Channels& channels) {
    using hprof::Channel;
    const hprof::Settings& settings = profiling.settings;
    for (const auto& [is_wanted, channel] :
         {std::pair{settings.cpu_samples, Channel::samples}, std::pair{settings.monitor, Channel::locks},
          std::pair{settings.cpu_times, Channel::calls}}) {
        if (!is_wanted) {
            continue;
        }
        void* agent = dlopen(path.c_str(), RTLD_NOW);
        void* take_client = agent != nullptr ? dlsym(agent, "perf_java_take_client") : nullptr;
        if (take_client == nullptr) {
            const char* cause = dlerror();
            return Failure{AgentStatus::refused, cause != nullptr ? cause : path, "Install perf-java again."};
        }
        reinterpret_cast<void (*)(JavaVM*, int)>(take_client)(java_vm, channels.take(channel).release());
    }
    return std::nullopt;
}

/// Ends the process where the server says so.
Outcome load_hprof(JavaVM* jvm, std::string_view options) {
    Channels channels;
    if (Outcome failure = start_server(options, channels)) {
        return failure;
    }
    open_link(channels.take(hprof::Channel::messages));
    const std::optional<hprof::Reply> reply = await_reply();
    if (!reply) {
        return Failure{AgentStatus::timed_out, "perf-java has ended or does not answer", {}};
    }
    print_for_server(*reply);
    if (reply->exit_status) {
        _exit(static_cast<int>(*reply->exit_status));
    }
    profiling.settings = reply->settings;
    if (const int shared = static_cast<int>(profiling.settings.shared_descriptor); shared != 0) {
        fcntl(shared, F_SETFL, fcntl(shared, F_GETFL) | O_APPEND);
    }
    // The JIT is to note what it has inlined at every instruction. Listening for compiled code would have it
    // do that too, at a cost to the JVM for each method.
    if (profiling.settings.cpu_samples) {
        change_default_of_flag("DebugNonSafepoints", true);
    }
    Outcome failure = listen_to_jvm(jvm);
    if (!failure && profiling.has_heap()) {
        failure = load_heap_side(jvm, channels.take(hprof::Channel::heap), profiling.settings);
    }
    return failure ? failure : connect_ordinary_agent(reply->agent_path, channels);
}

/// As HPROF did, and before the program has begun. An error code would make the JVM print to stdout.
void refuse_to_start(const Failure& failure, int status) {
    write_whole(STDERR_FILENO, "HPROF ERROR: " + clean_name(failure.cause) +
                                   (failure.fix.empty() ? "" : ". ") + failure.fix + '\n');
    _exit(status);
}

void load_hprof_once(JavaVM* jvm, std::string_view options) {
    // The JVM may have this library under several paths.
    for (const void* is_loaded : find_exports("perf_java_hprof_is_loaded")) {
        if (*static_cast<const bool*>(is_loaded)) {
            refuse_to_start({AgentStatus::bad_option, "The JVM was told to load hprof twice",
                             "Look at the command line and at JAVA_TOOL_OPTIONS."},
                            9);
        }
    }
    perf_java_hprof_is_loaded = true;
    if (const Outcome failure = load_hprof(jvm, options)) {
        refuse_to_start(*failure, 1);
    }
}

}  // namespace
}  // namespace perf_java::agent

extern "C" JNIEXPORT jint JNICALL Agent_OnLoad(JavaVM* jvm, char* options, void* /*reserved*/) {
    using namespace perf_java::agent;
    return run_guarded([&] { load_hprof_once(jvm, options != nullptr ? options : ""); }) ? JNI_OK
                                                                                         : JNI_ENOMEM;
}
