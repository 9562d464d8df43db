#pragma once

#include "formats/format.h"
#include "profile/events.h"
#include "profile/spelling.h"
#include "tests/support/places.h"

namespace perf_java::test {

/// Makes tracks on shared tables, as a recording of the JVM 100 from 50 s to 53 s.
class TrackMaker : public StackTables {
public:
    StackId java(StackId callers, const std::string& owner, const char* name, const char* descriptor = "()V",
                 Frame frame = {.kind = FrameKind::compiled}) {
        return push(callers, intern(Method{"L" + owner + ";", name, descriptor}, frame));
    }
    StackId named(StackId callers, const char* name, FrameKind kind, const char* module = "") {
        return push(callers, intern(Frame{.name = intern(name), .kind = kind, .module = intern(module)}));
    }
    StackId with_class(StackId callers, const char* signature) {
        return push(callers, intern(Frame{.class_signature = intern(signature)}));
    }
    ThreadId thread(int64_t tid, const char* name, int32_t pid = 100) {
        return intern(Thread{pid, tid, intern(name)});
    }

    void begin(const std::string& event, const std::vector<Metric>& first_metrics = {},
               Detail detail = Detail::times) {
        using namespace std::chrono_literals;
        std::vector<Metric> metrics = metrics_of_event(event);
        metrics.insert(metrics.begin(), first_metrics.begin(), first_metrics.end());
        tracks.emplace_back(metrics, detail, *this).info = {.event = event,
                                                            .jvm = "JDK 21.0.2",
                                                            .command = "Shop --token=hunter2",
                                                            .start = 50s,
                                                            .start_since_epoch = 1'700'000'000s,
                                                            .duration = 3s,
                                                            .markers = {{51s, 12ms, "GC pause", 100}},
                                                            .jvms = {{100, "Shop", "JDK 21.0.2"}}};
    }
    /// To the track that was begun last.
    void add(const Sample& sample, const std::vector<uint64_t>& values) { tracks.back().add(sample, values); }

    std::vector<Profile> spelled() const {
        spell(*this, {});
        return tracks;
    }

    std::vector<Profile> tracks;
};

/// A track of every kind. samples/written-1.jfr is this, so it must not change.
inline std::vector<Profile> tracks_of_every_kind() {
    using namespace std::chrono_literals;
    using enum FrameKind;
    TrackMaker make;
    const StackId main = make.java(empty_stack, "com/shop/Shop", "main", "([Ljava/lang/String;)V",
                                   {.kind = interpreted, .line = 5, .bytecode_index = 17});
    const StackId total = make.java(main, "com/shop/Cart", "total", "(I)J", {.kind = compiled, .line = 20});
    const StackId price = make.java(total, "com/shop/Price", "größe", "()D", {.kind = inlined, .line = 7});
    const StackId write =
        make.named(make.named(price, "itable stub", stub), "write", native, "/lib/libc.so.6");
    const StackId in_kernel = make.named(write, "vfs_write", kernel, "[kernel.kallsyms]");
    const StackId cut = make.java(make.named(empty_stack, "[truncated]", label), "com/shop/Cart", "add");
    const StackId park = make.java(total, "jdk/internal/misc/Unsafe", "park", "(ZJ)V");
    const ThreadId first = make.thread(101, "main");
    const ThreadId second = make.thread(102, "pool-1");
    const ThreadId third = make.intern(Thread{100, 57, make.intern("request"), true});

    make.begin("cpu");
    make.tracks.back().info.frequency_hz = 100;
    make.add({price, first, 50s + 250ms}, {1, 9'900'000});
    make.add({price, third, 51s}, {3, 30'100'000});
    make.add({in_kernel, first, 51s + 20ms}, {1, 10'000'000});
    make.add({cut, second, 52s}, {2, 20'000'000});

    make.begin("wall");
    make.tracks.back().info.frequency_hz = 100;
    make.add({price, first, 50s, 0s, RunState::running}, {10'000'000});
    make.add({park, second, 49s, 2s, RunState::waiting}, {2'000'000'000});

    make.begin("alloc", event_named("alloc").live_metrics);
    const StackId bytes = make.with_class(total, "[B");
    make.add({bytes, first, 50s + 1ms}, {0, 0, 3072, 6});
    make.add({make.with_class(price, "[[Ljava/lang/String;"), third, 51s}, {0, 0, 1024, 1});
    make.add({.stack = bytes, .thread = first, .time = 50s + 1ms, .age = Age{2999}}, {3072, 6, 0, 0});

    make.begin("nativemem", event_named("nativemem").live_metrics);
    make.add({write, first, 50s}, {0, 0, 700, 1});
    make.add({write, first, 51s}, {0, 0, 200, 1});
    make.add({.stack = write, .thread = first, .time = 51s, .age = Age{2000}}, {200, 1, 0, 0});

    make.begin("lock");
    make.add({make.with_class(total, "Lcom/shop/Cart;"), first, 51s, 4ms}, {12'000'000, 3});
    make.add({make.with_class(park, "Ljava/util/concurrent/locks/ReentrantLock;"), second, 52s, 7ms},
             {7'000'000, 1});

    make.begin("exception");
    make.add({make.with_class(total, "Ljava/io/IOException;"), first, 51s}, {2});

    make.begin("calls");
    make.add({.stack = total, .thread = first, .time = 50s, .length = 1s, .latency = 1ms},
             {9, 2'000'000, 8'000'000, 8'000'000});
    make.add(
        {.stack = total, .thread = first, .time = 52s, .length = 52ms, .is_slow_call = true, .latency = 52ms},
        {1, 52'000'000, 52'000'000, 52'000'000});

    make.begin("cputime");
    make.add({total, first, 51s}, {1, 20'000'000});
    make.begin("native");
    make.add({park, second, 51s}, {2});

    make.begin("wait");
    make.add({park, second, 50s, 1ms}, {1'000'000, 1, 1, 0, 0});
    make.add({make.java(main, "java/lang/Thread", "sleep"), first, 51s, 2ms}, {2'000'000, 1, 0, 0, 1});
    make.add({make.java(main, "java/lang/Object", "wait0"), first, 52s, 3ms}, {3'000'000, 1, 0, 1, 0});
    make.begin("socket");
    make.add({make.java(main, "java/net/Socket$SocketInputStream", "read"), first, 50s, 1ms},
             {1'000'000, 1, 11, 1, 0});
    make.add({make.java(main, "sun/nio/ch/SocketChannelImpl", "write"), first, 51s, 2ms},
             {2'000'000, 1, 22, 0, 1});
    make.begin("file");
    make.add({make.java(main, "java/io/FileInputStream", "read"), first, 50s, 1ms},
             {1'000'000, 1, 33, 1, 0, 0});
    make.add({make.java(main, "java/io/FileOutputStream", "traceWriteBytes"), first, 51s, 2ms},
             {2'000'000, 1, 44, 0, 1, 0});
    make.add({make.java(main, "sun/nio/ch/FileChannelImpl", "force"), first, 52s, 3ms},
             {3'000'000, 1, 0, 0, 0, 1});
    make.begin("pinned");
    make.add({park, third, 51s, 25ms}, {25'000'000, 1});

    make.begin("offcpu");
    make.add({make.named(park, "try_to_wake_up", waker), second, 51s, 5ms, RunState::ready}, {5'000'000});
    make.begin("page-faults");
    make.add({write, first, 51s}, {64, 1});
    return make.spelled();
}

/// Gives its path.
inline std::string written_as_jfr(Tracks tracks, const TempFolder& folder) {
    const std::string path = folder / "x.jfr";
    write_tracks(tracks, output_for(path));
    return path;
}

}  // namespace perf_java::test
