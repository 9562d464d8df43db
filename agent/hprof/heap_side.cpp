#include "agent/hprof/heap_side.h"

#include "agent/core/guard.h"
#include "agent/core/heap_walk.h"
#include "agent/core/java.h"
#include "agent/hprof/heap_collector.h"
#include "agent/hprof/heap_dumper.h"
#include "agent/hprof/heap_link.h"
#include "agent/hprof/sites_counter.h"
#include "agent/hprof/thread_numbers.h"

namespace perf_java::agent {
namespace {

class HeapSide {
public:
    HeapSide(Descriptor socket, const hprof::Settings& settings, HeapCounts& counts)
        : link_{std::move(socket)}, wants_dump_{settings.heap_dump}, counts_{counts} {}

    void start(JNIEnv* jni) {
        start_site_counter(jni);
        const OwnAllocations own;
        collector_.start(jni);
        if (wants_dump_) {
            dumper_.start(jni);
        }
    }

    Garbage collect(JNIEnv* jni, bool is_exiting) {
        counts_.objects.begin_dump();
        if (counts_.objects.wait_for_turn()) {
            counts_.objects.gather();
            counts_.objects.end_turn();
        }
        bool has_collected = false;
        run_guarded([&] { has_collected = collector_.collect(jni, is_exiting); });
        return has_collected ? Garbage::collected : Garbage::left;
    }

    void dump(JNIEnv* jni, Garbage garbage) {
        const OwnAllocations own;
        hprof::HeapEnd end;
        if (!counts_.objects.wait_for_turn()) {
            warn("The heap is left out, since a thread has stopped in the middle of counting objects");
        } else {
            end.has_counts = run_guarded([&] { send_counts(jni, garbage); });
            if (end.has_counts && wants_dump_ && jni->PushLocalFrame(16) == JNI_OK) {
                run_guarded([&] { end.has_dump = write_dump(jni, garbage); });
                jni->PopLocalFrame(nullptr);
            }
            jni->ExceptionClear();
            for (jobject pin : std::exchange(pins_, {})) {
                jni->DeleteGlobalRef(pin);
            }
            counts_.objects.end_turn();
        }
        counts_.objects.end_dump();
        link_.send(end);
        link_.flush();
    }

    void stop() {
        collector_.give_up();
        stop_site_counter();
    }

private:
    void warn(std::string_view text) {
        run_guarded([&] { link_.send(hprof::HeapWarning{std::string{text}}); });
    }

    void drop_garbage(JNIEnv* jni, Garbage garbage) {
        counts_.objects.drop_collected(jni);
        if (garbage != Garbage::left) {
            return;
        }
        HeapWalk walk;
        counts_.objects.for_each([&](const TrackedObject& tracked) { walk.ask_about(tracked.object); });
        if (const auto survives = walk.survivors(jni)) {
            size_t index = 0;
            counts_.objects.drop(jni,
                                 [&](const TrackedObject& /*tracked*/) { return !(*survives)[index++]; });
        } else {
            warn("The JVM ran no collection and refused to walk its heap, so garbage counts as live");
        }
    }

    void send_counts(JNIEnv* jni, Garbage garbage) {
        drop_garbage(jni, garbage);
        const AllocationSites::News news = counts_.sites.take_news();
        link_.send_records(news.records);
        std::vector<hprof::SiteTally> tallies(news.sites.size());
        counts_.objects.for_each([&](const TrackedObject& tracked) {
            tallies[tracked.site].live_bytes += uint64_t{tracked.words} * 8;
            ++tallies[tracked.site].live_objects;
        });
        for (const AllocationSite* site : news.sites) {
            hprof::SiteTally& tally = tallies[site->number];
            tally.site = site->number;
            tally.allocated_bytes = site->bytes;
            tally.allocated_objects = site->objects;
            link_.send(tally);
        }
        if (news.unplaced_objects > 0) {
            warn("The table of allocation sites is full, so " + std::to_string(news.unplaced_objects) +
                 " objects have the empty trace. A lower depth, lineno=n and thread=n make fewer sites");
        }
        if (!counts_.missing_flag.empty()) {
            warn("Objects are missing from the counts, since this JVM reports them all only with " +
                 std::string{counts_.missing_flag});
        }
        if (const uint64_t lost = counts_.lost; lost > 0) {
            warn("The JVM had no memory left to count " + std::to_string(lost) + " allocations");
        }
    }

    bool write_dump(JNIEnv* jni, Garbage garbage) {
        const std::string folder = link_.ask_for_folder({static_cast<uint32_t>(jvmti_version())});
        if (folder.empty()) {
            return false;
        }
        jint thread_count = 0;
        JvmtiArray<jthread> threads;
        jvmti->GetAllThreads(&thread_count, threads.target());
        if (jni->EnsureLocalCapacity(thread_count) != JNI_OK) {
            jni->ExceptionClear();
        }
        pins_.reserve(counts_.objects.gathered() + thread_count);
        for (jthread thread : std::span{threads.get(), static_cast<size_t>(thread_count)}) {
            pin(jni, thread, {.number = known_thread_number(jni, thread), .is_thread = true});
            jni->DeleteLocalRef(thread);
        }
        counts_.objects.for_each(
            [&](const TrackedObject& tracked) { pin(jni, tracked.object, {.number = tracked.site}); });
        // A second collection takes the garbage that running threads have made since the first.
        const std::string failure =
            dumper_.dump(jni, folder, garbage == Garbage::collected && !collector_.may_hang());
        if (!failure.empty()) {
            warn("The heap dump is left out: " + failure);
        } else if (garbage == Garbage::left && !collector_.may_hang()) {
            warn("The heap dump has the garbage too");
        }
        return failure.empty();
    }

    void pin(JNIEnv* jni, jobject object, hprof::Pin message) {
        if (jobject reference = jni->NewGlobalRef(object)) {
            pins_.push_back(reference);
            // From JDK 21 on, the low bits tell the kind of reference.
            message.address = reinterpret_cast<uintptr_t>(reference) & ~uintptr_t{3};
            link_.send(message);
        }
    }

    HeapLink link_;
    bool wants_dump_;
    HeapCounts& counts_;
    HeapCollector collector_;
    HeapDumper dumper_;
    std::vector<jobject> pins_;
};

HeapSide* heap_side = nullptr;

}  // namespace

Outcome load_heap_side(JavaVM* /*jvm*/, Descriptor socket, const hprof::Settings& settings) {
    HeapCounts& counts = *new HeapCounts;
    heap_side = new HeapSide{std::move(socket), settings, counts};
    return load_site_counter(counts, settings);
}

void start_heap_side(JNIEnv* jni) {
    heap_side->start(jni);
}

Garbage collect_for_heap_side(JNIEnv* jni, bool is_exiting) {
    return heap_side->collect(jni, is_exiting);
}

void dump_heap_side(JNIEnv* jni, Garbage garbage) {
    heap_side->dump(jni, garbage);
}

void stop_heap_side() {
    heap_side->stop();
}

}  // namespace perf_java::agent
