#include "agent/hprof/thread_numbers.h"

#include <atomic>
#include <map>

#include "agent/core/guard.h"
#include "agent/events/java_thread.h"
#include "agent/hprof/local_references.h"
#include "agent/hprof/server_link.h"

namespace perf_java::agent {
namespace {

struct NumberedThreads {
    std::atomic<bool> has_begun;
    std::atomic<bool> has_virtual_threads;

    std::mutex mutex;
    /// The living ones, by Java's id.
    std::map<int64_t, hprof::ThreadNumber> numbers;
    hprof::ThreadNumber last = hprof::virtual_threads;
};

NumberedThreads& numbered = immortal<NumberedThreads>();

/// Replaces `group` with its parent.
std::string take_group_name(jthreadGroup& group) {
    jvmtiThreadGroupInfo info{};
    if (group != nullptr) {
        jvmti->GetThreadGroupInfo(group, &info);
    }
    group = info.parent;
    const JvmtiArray name{info.name};
    return clean_name(name.get() != nullptr ? name.get() : "");
}

/// Nothing for a thread that has ended.
std::optional<hprof::ThreadStart> describe_thread(JNIEnv* jni, jthread thread) {
    const LocalReferences references{jni};
    jvmtiThreadInfo info{};
    jint state = 0;
    if (jvmti->GetThreadState(thread, &state) != JVMTI_ERROR_NONE ||
        (state & JVMTI_THREAD_STATE_ALIVE) == 0 || jvmti->GetThreadInfo(thread, &info) != JVMTI_ERROR_NONE) {
        return std::nullopt;
    }
    const JvmtiArray name{info.name};
    jthread current = nullptr;
    jvmti->GetCurrentThread(&current);
    return hprof::ThreadStart{.java_id = static_cast<uint64_t>(java_id_of(jni, thread)),
                              .name = clean_name(name.get() != nullptr ? name.get() : ""),
                              .group = take_group_name(info.thread_group),
                              .parent_group = take_group_name(info.thread_group),
                              .tid = jni->IsSameObject(thread, current) == JNI_TRUE ? current_tid() : 0};
}

hprof::ThreadNumber announce(hprof::ThreadStart start) {
    {
        const Lock lock{numbered.mutex};
        const auto [entry, is_new] = numbered.numbers.try_emplace(start.java_id, numbered.last + 1);
        if (!is_new) {
            return entry->second;
        }
        start.number = ++numbered.last;
    }
    post_to_server(start);
    return start.number;
}

}  // namespace

uint32_t known_thread_number(JNIEnv* jni, jthread thread) {
    if (thread == nullptr || !numbered.has_begun) {
        return 0;
    }
    if (is_virtual_thread(jni, thread)) {
        if (!numbered.has_virtual_threads && !numbered.has_virtual_threads.exchange(true)) {
            post_to_server(hprof::start_of_virtual_threads());
        }
        return hprof::virtual_threads;
    }
    const int64_t java_id = java_id_of(jni, thread);
    const Lock lock{numbered.mutex};
    const auto found = numbered.numbers.find(java_id);
    return found != numbered.numbers.end() ? found->second : 0;
}

uint32_t hprof_thread_number(JNIEnv* jni, jthread thread) {
    if (const uint32_t number = known_thread_number(jni, thread); number != 0 || !numbered.has_begun) {
        return number;
    }
    // A thread that is attaching has no id yet.
    std::optional<hprof::ThreadStart> start =
        java_id_of(jni, thread) != 0 ? describe_thread(jni, thread) : std::nullopt;
    return start ? announce(std::move(*start)) : 0;
}

void start_numbering_threads(JNIEnv* jni, jthread main_thread) {
    numbered.has_begun = true;
    note_thread_start(jni, main_thread);
    jvmti->SetEventNotificationMode(JVMTI_ENABLE, JVMTI_EVENT_THREAD_END, nullptr);
    jvmti->SetEventNotificationMode(JVMTI_ENABLE, JVMTI_EVENT_THREAD_START, nullptr);
    for_each_thread(jni, [&](jthread thread) { note_thread_start(jni, thread); });
}

void note_thread_start(JNIEnv* jni, jthread thread) {
    // The profiler's own threads are no part of the program.
    if (auto start = describe_thread(jni, thread); start && !start->name.starts_with("perf-java ")) {
        announce(std::move(*start));
    }
}

bool note_thread_end(JNIEnv* jni, jthread thread) {
    const int64_t java_id = java_id_of(jni, thread);
    hprof::ThreadEnd end;
    {
        const Lock lock{numbered.mutex};
        if (const auto entry = numbered.numbers.extract(java_id)) {
            end.number = entry.mapped();
        }
    }
    return end.number == 0 || post_to_server(end);
}

}  // namespace perf_java::agent
