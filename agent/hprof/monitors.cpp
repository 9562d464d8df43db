#include "agent/hprof/monitors.h"

#include <algorithm>
#include <bit>
#include <map>

#include "agent/core/java.h"
#include "agent/hprof/local_references.h"
#include "agent/hprof/server_link.h"
#include "agent/hprof/thread_numbers.h"

namespace perf_java::agent {
namespace {

/// The JVM takes room for this many frames for every thread, however few it has.
constexpr uint32_t deepest_dumped_stack = 1024;

/// A thread's `Object.wait`, kept in the pointer that JVMTI stores for it.
///
/// From JDK 23 on, JVMTI does not tell which object a thread waits on (JDK-8256314), so the object gets a
/// tag. If the tags come round, a dump only looks at one object more.
struct OpenWait {
    static constexpr uint64_t most_tags = (1 << 24) - 1;

    /// 0 if the thread does not wait.
    uint64_t tag : 24;
    uint64_t start_ms : 40;

    static OpenWait of(jthread thread) {
        void* stored = nullptr;
        jvmti->GetThreadLocalStorage(thread, &stored);
        return std::bit_cast<OpenWait>(stored);
    }

    void store(jthread thread) const { jvmti->SetThreadLocalStorage(thread, std::bit_cast<void*>(*this)); }
};

uint64_t now_in_ms() {
    return std::chrono::floor<std::chrono::milliseconds>(now()).count();
}

std::vector<hprof::TraceFrame> frames_of_stack(JNIEnv* jni, const jvmtiStackInfo& stack) {
    std::vector<hprof::TraceFrame> frames;
    frames.reserve(stack.frame_count);
    for (const jvmtiFrameInfo& frame :
         std::span{stack.frame_buffer, static_cast<size_t>(stack.frame_count)}) {
        frames.push_back({describe_method(jni, frame.method, true),
                          frame.location < 0
                              ? hprof::TraceFrame::native_method
                              : static_cast<int32_t>(LineTable{frame.method}.line_at(frame.location))});
    }
    return frames;
}

/// Holds each object once.
class MonitorSet {
public:
    explicit MonitorSet(JNIEnv* jni) : jni_{jni} {}

    void add_those_of(jthread thread) {
        jint count = 0;
        if (JvmtiArray<jobject> owned;
            jvmti->GetOwnedMonitorInfo(thread, &count, owned.target()) == JVMTI_ERROR_NONE) {
            std::for_each_n(owned.get(), count, [&](jobject monitor) { add(monitor); });
        }
        if (jobject wanted = nullptr;
            jvmti->GetCurrentContendedMonitor(thread, &wanted) == JVMTI_ERROR_NONE) {
            add(wanted);
        }
        if (const jlong tag = OpenWait::of(thread).tag; tag != 0 && std::ranges::count(tags_, tag) == 0) {
            tags_.push_back(tag);
        }
    }

    const std::vector<jobject>& all() {
        jint count = 0;
        if (JvmtiArray<jobject> awaited;
            !tags_.empty() && jvmti->GetObjectsWithTags(static_cast<jint>(tags_.size()), tags_.data(), &count,
                                                        awaited.target(), nullptr) == JVMTI_ERROR_NONE) {
            std::for_each_n(awaited.get(), count, [&](jobject monitor) { add(monitor); });
        }
        return monitors_;
    }

private:
    void add(jobject monitor) {
        jint hash = 0;
        if (monitor == nullptr || jvmti->GetObjectHashCode(monitor, &hash) != JVMTI_ERROR_NONE) {
            return;
        }
        std::vector<jobject>& alike = by_hash_[hash];
        if (std::ranges::none_of(
                alike, [&](jobject other) { return jni_->IsSameObject(monitor, other) == JNI_TRUE; })) {
            alike.push_back(monitor);
            monitors_.push_back(monitor);
        }
    }

    JNIEnv* jni_;
    std::vector<jobject> monitors_;
    std::map<jint, std::vector<jobject>> by_hash_;
    std::vector<jlong> tags_;
};

/// In order, and each once. It frees the array.
std::vector<hprof::ThreadNumber> numbers_of_waiters(JNIEnv* jni, jthread* threads, jint count) {
    const JvmtiArray owned{threads};
    std::vector<hprof::ThreadNumber> numbers(count);
    std::transform(threads, threads + count, numbers.begin(),
                   [&](jthread thread) { return known_thread_number(jni, thread); });
    std::erase(numbers, 0);
    std::ranges::sort(numbers);
    numbers.erase(std::unique(numbers.begin(), numbers.end()), numbers.end());
    return numbers;
}

/// Nothing if no thread of the program has to do with it any more.
std::optional<hprof::MonitorUse> use_of_monitor(JNIEnv* jni, jobject monitor) {
    const LocalReferences references{jni};
    jvmtiMonitorUsage usage{};
    if (jvmti->GetObjectMonitorUsage(monitor, &usage) != JVMTI_ERROR_NONE) {
        return std::nullopt;
    }
    hprof::MonitorUse use{signature_of_object(jni, monitor), known_thread_number(jni, usage.owner),
                          static_cast<uint32_t>(usage.entry_count),
                          numbers_of_waiters(jni, usage.waiters, usage.waiter_count),
                          numbers_of_waiters(jni, usage.notify_waiters, usage.notify_waiter_count)};
    // Before JDK 23, the first list includes the second (JDK-8247972).
    std::erase_if(use.entering, [&](hprof::ThreadNumber thread) {
        return std::ranges::binary_search(use.awaiting_notice, thread);
    });
    const bool is_used = use.owner != 0 || !use.entering.empty() || !use.awaiting_notice.empty();
    return is_used ? std::optional{std::move(use)} : std::nullopt;
}

}  // namespace

bool note_wait_start(JNIEnv* jni, jthread thread, jobject monitor, jlong timeout_ms) {
    const hprof::ThreadNumber number = known_thread_number(jni, thread);
    // A negative timeout ends in an exception, and in no wait.
    if (number == 0 || timeout_ms < 0) {
        return true;
    }
    jlong tag = 0;
    if (jvmti->GetTag(monitor, &tag); tag == 0) {
        tag = static_cast<jlong>(new_number() % OpenWait::most_tags + 1);
        jvmti->SetTag(monitor, tag);
    }
    OpenWait{static_cast<uint64_t>(tag), now_in_ms()}.store(thread);
    return post_to_server(hprof::WaitLine{.thread = number,
                                          .class_signature = signature_of_object(jni, monitor),
                                          .milliseconds = static_cast<uint64_t>(timeout_ms)});
}

bool note_wait_end(JNIEnv* jni, jthread thread, jobject monitor) {
    const OpenWait wait = OpenWait::of(thread);
    if (wait.tag == 0) {
        return true;
    }
    OpenWait{}.store(thread);
    return post_to_server(hprof::WaitLine{.thread = known_thread_number(jni, thread),
                                          .class_signature = signature_of_object(jni, monitor),
                                          .has_ended = true,
                                          .milliseconds = now_in_ms() - wait.start_ms});
}

bool send_monitor_dump(JNIEnv* jni, uint32_t depth) {
    const LocalReferences references{jni};
    jint count = 0;
    JvmtiArray<jvmtiStackInfo> stacks;
    jvmti->GetAllStackTraces(static_cast<jint>(std::min(depth, deepest_dumped_stack)), stacks.target(),
                             &count);
    MonitorSet monitors{jni};
    for (const jvmtiStackInfo& stack : std::span{stacks.get(), static_cast<size_t>(count)}) {
        const hprof::ThreadNumber number = known_thread_number(jni, stack.thread);
        if (number == 0) {
            continue;
        }
        if (!send_to_server(hprof::ThreadStack{number, static_cast<uint32_t>(stack.state),
                                               frames_of_stack(jni, stack)})) {
            return false;
        }
        monitors.add_those_of(stack.thread);
    }
    return std::ranges::all_of(monitors.all(), [&](jobject monitor) {
        const std::optional<hprof::MonitorUse> use = use_of_monitor(jni, monitor);
        return !use || send_to_server(*use);
    });
}

}  // namespace perf_java::agent
