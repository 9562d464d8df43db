#pragma once

#include <gmock/gmock.h>

#include "os/text.h"
#include "profile/events.h"
#include "profile/profile.h"

namespace perf_java::test {

using namespace std::chrono_literals;

/// From "Thread.run;Shop.main;jvm:Parker::park;c:read;class:byte[]", root first. A frame without a prefix is
/// Java.
inline StackId stack_of(StackTables tables, std::string_view text) {
    StackId stack = empty_stack;
    for (std::string_view name : split(text, ";")) {
        Frame frame{.kind = name.starts_with('[') ? FrameKind::label : FrameKind::compiled};
        if (name.starts_with("jvm:") || name.starts_with("c:")) {
            frame.kind = FrameKind::native;
            frame.module = tables.intern(name[0] == 'j' ? "/jdk/lib/server/libjvm.so" : "/lib/libc.so.6");
        } else if (name.starts_with("class:")) {
            frame.kind = FrameKind::label;
        }
        name.remove_prefix(frame.kind == FrameKind::compiled || name.starts_with('[') ? 0
                                                                                      : name.find(':') + 1);
        frame.name = tables.intern(name);
        stack = tables.push(stack, tables.intern(frame));
    }
    return stack;
}

/// Ten seconds from 2023-11-14 22:13:20 UTC, which is 100 s on its clock.
inline Profile empty_track(const std::string& event, StackTables tables = {}) {
    Profile track{metrics_of_event(event), Detail::times, std::move(tables)};
    track.info = {.event = event, .start = 100s, .start_since_epoch = 1'700'000'000s, .duration = 10s};
    return track;
}

inline ThreadId thread_of(StackTables tables, int tid) {
    return tables.intern(Thread{7, tid, tables.intern("worker-" + std::to_string(tid))});
}

/// One that is measured, from `offset` on.
inline void add_wait(Profile& track, std::string_view stack, std::chrono::nanoseconds offset,
                     std::chrono::nanoseconds length, int tid = 1, RunState state = RunState::waiting) {
    track.add_period(
        {stack_of(track, stack), thread_of(track, tid), track.info.start + offset, length, state},
        length.count());
}

/// An incident in four events, one of which has no samples. samples/format-2.pb.gz is this, so it must not
/// change.
inline std::vector<Profile> incident() {
    const StackTables tables;
    std::vector<Profile> tracks{empty_track("cpu", tables), empty_track("wall", tables),
                                empty_track("alloc", tables), empty_track("lock", tables)};
    for (int sample = 0; sample < 3; ++sample) {
        tracks[0].add_period({stack_of(tables, "Shop.get;Shop.valid;java.lang.String.matches"),
                              thread_of(tables, 1), 101s + sample * 10ms},
                             10'000'000);
    }
    tracks[0].info.frequency_hz = 100;
    add_wait(tracks[1], "Shop.get;Shop.audit;java.util.concurrent.locks.ReentrantLock.lock", 2s, 300ms);
    add_wait(tracks[1], "Shop.get;Shop.tax;Shop.nap;java.lang.Thread.sleep", 3s, 400ms, 2);
    add_wait(tracks[1], "Shop.get;Shop.tax;Shop.nap;java.lang.Thread.sleep", 3400ms, 300ms, 2);
    add_wait(tracks[1], "java.util.concurrent.ThreadPoolExecutor.getTask;c:futex", 0s, 10s, 3);
    tracks[1].info.cut_stacks = 2;
    tracks[2].add({stack_of(tables, "Shop.get;Shop.buffer;class:byte[]"), thread_of(tables, 2), 105s},
                  std::array<uint64_t, 2>{1 << 20, 4});
    for (Profile& track : tracks) {
        track.info.command = "Shop";
        track.info.markers = {{104s, 5ms, "GC pause"}};
    }
    return tracks;
}

}  // namespace perf_java::test
