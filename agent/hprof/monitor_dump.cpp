// JVMTI can describe a monitor whole, but stops every thread to do so, and a JVM may have thousands in use.
// So the owners and the waiters are put together from what each thread says. Only the count of entries takes
// that question, which is asked for a second at most.

#include "agent/hprof/monitor_dump.h"

#include <algorithm>
#include <deque>
#include <map>

#include "agent/core/java.h"
#include "agent/hprof/local_references.h"
#include "agent/hprof/object_waits.h"
#include "agent/hprof/server_link.h"
#include "agent/hprof/thread_numbers.h"

namespace perf_java::agent {
namespace {

/// The JVM takes room for this many frames for every thread, however few it has.
constexpr uint32_t deepest_dumped_stack = 1024;
constexpr std::chrono::seconds time_for_entry_counts{1};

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

jint state_of_thread(jthread thread) {
    jint state = 0;
    jvmti->GetThreadState(thread, &state);
    return state;
}

class MonitorTable {
public:
    explicit MonitorTable(JNIEnv* jni) : jni_{jni} {}

    void add_thread(jthread thread, hprof::ThreadNumber number) {
        jint count = 0;
        if (JvmtiArray<jobject> owned;
            jvmti->GetOwnedMonitorInfo(thread, &count, owned.target()) == JVMTI_ERROR_NONE) {
            std::for_each_n(owned.get(), count, [&](jobject monitor) { use_of(monitor).owner = number; });
        }
        const jint state = state_of_thread(thread);
        const bool is_blocked = (state & JVMTI_THREAD_STATE_BLOCKED_ON_MONITOR_ENTER) != 0;
        const bool is_waiting = (state & JVMTI_THREAD_STATE_IN_OBJECT_WAIT) != 0;
        jobject wanted = nullptr;
        if (const jlong tag = is_waiting ? tag_of_awaited_object(thread) : 0; tag != 0) {
            waiting_by_tag_[tag].push_back(number);
        } else if ((is_blocked || is_waiting) &&
                   jvmti->GetCurrentContendedMonitor(thread, &wanted) == JVMTI_ERROR_NONE &&
                   wanted != nullptr && state_of_thread(thread) == state) {
            hprof::MonitorUse& use = use_of(wanted);
            (is_blocked ? use.entering : use.awaiting_notice).push_back(number);
        }
    }

    bool send() {
        add_tagged_objects();
        // Those that others want come first, and so are the likeliest to get their count.
        const Time deadline = now() + time_for_entry_counts;
        for (const bool is_wanted : {true, false}) {
            for (Entry& entry : entries_) {
                if (entry.use.entering.empty() == is_wanted) {
                    continue;
                }
                if (entry.use.owner != 0 && now() < deadline) {
                    count_entries(entry);
                }
                std::ranges::sort(entry.use.entering);
                std::ranges::sort(entry.use.awaiting_notice);
                if (!send_to_server(entry.use)) {
                    return false;
                }
            }
        }
        return true;
    }

private:
    struct Entry {
        jobject monitor = nullptr;
        hprof::MonitorUse use;
    };

    hprof::MonitorUse& use_of(jobject monitor) {
        jint hash = 0;
        jvmti->GetObjectHashCode(monitor, &hash);
        for (auto [alike, end] = by_hash_.equal_range(hash); alike != end; ++alike) {
            if (jni_->IsSameObject(monitor, alike->second->monitor) == JNI_TRUE) {
                return alike->second->use;
            }
        }
        entries_.push_back({monitor, {signature_of_object(jni_, monitor)}});
        return by_hash_.emplace(hash, &entries_.back())->second->use;
    }

    void add_tagged_objects() {
        std::vector<jlong> wanted(waiting_by_tag_.size());
        std::ranges::transform(waiting_by_tag_, wanted.begin(),
                               [](const auto& entry) { return entry.first; });
        jint count = 0;
        JvmtiArray<jobject> objects;
        JvmtiArray<jlong> tags;
        if (wanted.empty() ||
            jvmti->GetObjectsWithTags(static_cast<jint>(wanted.size()), wanted.data(), &count,
                                      objects.target(), tags.target()) != JVMTI_ERROR_NONE) {
            return;
        }
        for (jint index = 0; index < count; ++index) {
            if (const jlong tag = tags.get()[index]; std::count(tags.get(), tags.get() + count, tag) == 1) {
                std::ranges::copy(waiting_by_tag_[tag],
                                  std::back_inserter(use_of(objects.get()[index]).awaiting_notice));
            }
        }
    }

    void count_entries(Entry& entry) {
        const LocalReferences references{jni_};
        if (jvmtiMonitorUsage usage{};
            jvmti->GetObjectMonitorUsage(entry.monitor, &usage) == JVMTI_ERROR_NONE) {
            const JvmtiArray entering{usage.waiters};
            const JvmtiArray waiting{usage.notify_waiters};
            entry.use.entry_count =
                known_thread_number(jni_, usage.owner) == entry.use.owner ? usage.entry_count : 0;
        }
    }

    JNIEnv* jni_;
    std::deque<Entry> entries_;
    std::multimap<jint, Entry*> by_hash_;
    std::map<jlong, std::vector<hprof::ThreadNumber>> waiting_by_tag_;
};

}  // namespace

bool send_monitor_dump(JNIEnv* jni, uint32_t depth) {
    const LocalReferences references{jni};
    jint count = 0;
    JvmtiArray<jvmtiStackInfo> stacks;
    jvmti->GetAllStackTraces(static_cast<jint>(std::min(depth, deepest_dumped_stack)), stacks.target(),
                             &count);
    MonitorTable monitors{jni};
    for (const jvmtiStackInfo& stack : std::span{stacks.get(), static_cast<size_t>(count)}) {
        const hprof::ThreadNumber number = known_thread_number(jni, stack.thread);
        if (number == 0) {
            continue;
        }
        if (!send_to_server(hprof::ThreadStack{number, static_cast<uint32_t>(stack.state),
                                               frames_of_stack(jni, stack)})) {
            return false;
        }
        monitors.add_thread(stack.thread, number);
    }
    return monitors.send();
}

}  // namespace perf_java::agent
