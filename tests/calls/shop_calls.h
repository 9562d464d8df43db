#pragma once

#include "tests/tracks/written_stacks.h"

namespace perf_java::test {

/// As `stack_of`, where the leaf may end in a descriptor.
inline StackId call_stack_of(StackTables tables, std::string_view text) {
    const size_t open = std::min(text.find('('), text.size());
    const StackId plain = stack_of(tables, text.substr(0, open));
    const StackNode leaf = tables.stacks()[plain];
    Frame frame = tables.frames()[leaf.frame];
    frame.descriptor = tables.intern(text.substr(open));
    return tables.push(leaf.parent, tables.intern(frame));
}

struct WrittenCalls {
    std::string_view stack;
    ThreadId thread = 0;
    std::chrono::nanoseconds offset{};
    uint64_t count = 1;
    /// Of each call.
    std::chrono::nanoseconds length{};
    std::chrono::nanoseconds self{};
    /// Otherwise they end within a second.
    bool is_slow = false;
};

inline void add_calls(Profile& track, const WrittenCalls& calls) {
    const uint64_t sum = calls.count * calls.length.count();
    track.add({.stack = call_stack_of(track, calls.stack),
               .thread = calls.thread,
               .time = track.info.start + calls.offset,
               .length = calls.is_slow ? calls.length : 1s,
               .is_slow_call = calls.is_slow,
               .latency = calls.length},
              std::array<uint64_t, 4>{calls.count, calls.count * calls.self.count(), sum, sum});
}

/// Wall time and calls, with overloads, calls that were not timed, and three slow ones: two within each
/// other, and one in a crowd of virtual threads. samples/calls.pb.gz is this, so it must not change.
inline std::vector<Profile> shop_calls() {
    StackTables tables;
    std::vector<Profile> tracks{empty_track("wall", tables), empty_track("calls", tables)};
    const ThreadId first = thread_of(tables, 1);
    const ThreadId second = thread_of(tables, 2);
    const auto virtual_thread = [&](int id) {
        return tables.intern(Thread{7, id, tables.intern("request-" + std::to_string(id)), true});
    };
    add_wait(tracks[0], "Shop.main;Shop.get;Tax.rate;java.net.Socket.read", 3100ms, 400ms);
    add_wait(tracks[0], "Shop.main;Shop.log;java.net.Socket.write", 5s, 1s);
    add_wait(tracks[0], "Shop.batch;Shop.poll;java.net.Socket.read", 0s, 10s, 2);
    for (int id = 50; id < 70; ++id) {
        const StackId stack =
            stack_of(tables, id == 57 ? "Web.<img src=x>;Tax.rate;Db.scan" : "Web.serve;Db.find");
        tracks[0].add_period({stack, virtual_thread(id), 106s, 200ms, RunState::waiting}, 200'000'000);
    }
    for (const WrittenCalls& calls : {
             WrittenCalls{"Shop.main;Shop.get", first, 0s, 90, 1ms, 500us},
             WrittenCalls{"Shop.main;Shop.get", first, 1s, 9, 10ms, 10ms},
             WrittenCalls{"Shop.main;Shop.get", first, 3s, 1, 500ms, 100ms, true},
             WrittenCalls{"Shop.main;Shop.get;Tax.rate", first, 3100ms, 1, 400ms, 400ms, true},
             WrittenCalls{"Web.<img src=x>;Tax.rate", virtual_thread(57), 6s, 1, 200ms, 200ms, true},
             WrittenCalls{"Shop.main;Shop.get;Cart.add(I)V", first, 0s, 600, 50us, 50us},
             WrittenCalls{"Shop.batch;Cart.add(I)V", second, 4s, 400, 50us, 50us},
             WrittenCalls{"Shop.main;Shop.get;Cart.add(J)V", first, 0s, 5, 3ms, 3ms},
             WrittenCalls{"Shop.batch;[callers not sampled];Item.id", second, 4s, 7000},
         }) {
        add_calls(tracks[1], calls);
    }
    return tracks;
}

}  // namespace perf_java::test
