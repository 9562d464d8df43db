#pragma once

#include <fmt/core.h>

#include "formats/readers.h"
#include "os/child.h"

namespace perf_java::test {

/// A little of everything that a Profile holds. samples/format-1.pb.gz is this, so it must not change.
inline Profile sample_profile() {
    using namespace std::chrono_literals;
    Profile profile{{{"samples", "samples"}, {"cpu", "nanoseconds"}}, Detail::times};
    const auto stack = [&](StackId callers, const char* name, FrameKind kind, const char* file = "",
                           uint32_t line = 0, const char* module = "") {
        return profile.push(callers, profile.intern(Frame{profile.intern(name), kind, profile.intern(file),
                                                          line, profile.intern(module)}));
    };
    const StackId main = stack(empty_stack, "Shop.main", FrameKind::interpreted, "Shop.java", 5);
    const StackId cart = stack(main, "Cart.<init>", FrameKind::compiled, "Cart.java", 20);
    const StackId price = stack(cart, "Price.größe", FrameKind::inlined, "Price.java", 7);
    const StackId write = stack(stack(price, "itable stub", FrameKind::stub), "write", FrameKind::native, "",
                                0, "/lib/libc.so.6");
    const StackId kernel = stack(write, "vfs_write", FrameKind::kernel, "", 0, "[kernel.kallsyms]");
    const StackId cut = stack(stack(empty_stack, "[truncated]", FrameKind::label), "Cart.<init>",
                              FrameKind::inlined, "Cart.java", 21);
    const ThreadId first = profile.intern(Thread{100, 101, profile.intern("main")});
    const ThreadId second = profile.intern(Thread{100, 102, profile.intern("pool \"1\"")});
    for (const Sample& sample :
         {Sample{price, first, 50s}, Sample{price, first, 50s + 10ms}, Sample{cart, second, 51s},
          Sample{kernel, first, 50s + 20ms}, Sample{cut, 0, 52s + 1ns}}) {
        profile.add(sample, std::vector<uint64_t>{1, 10'000'000});
    }
    profile.info = {.event = "cpu-clock",
                    .jvm = "OpenJDK 17.0.15",
                    .command = "Shop --port=80",
                    .host = "web-1",
                    .frequency_hz = 100,
                    .start = 50s,
                    .start_since_epoch = 1'700'000'000s,
                    .duration = 2500ms,
                    .lost_samples = 3,
                    .cut_stacks = 1,
                    .unnamed_frames = 2,
                    .warnings = {"3 samples were lost"},
                    .markers = {{51s, 12ms, "GC pause"}}};
    return profile;
}

inline Profile read_pprof_bytes(std::string_view bytes, Detail detail = Detail::times) {
    Input input{memory_file(bytes), "x.pb.gz"};
    return read_pprof(input, {.detail = detail}).tracks[0];
}

/// Each sample with all that is known of it, free of ids.
inline std::vector<std::string> spelled_samples(const Profile& profile) {
    std::vector<std::string> lines;
    for (size_t index = 0; index < profile.samples().size(); ++index) {
        const Sample& sample = profile.samples()[index];
        const Thread& thread = profile.threads()[sample.thread];
        std::string line = fmt::format("{} {}/{} at {}:", profile.text(thread.name), thread.pid, thread.tid,
                                       sample.time.count());
        for (const FrameId id : profile.frames_of(sample.stack)) {
            const Frame& frame = profile.frames()[id];
            line += fmt::format(" {}({},{}:{},{})", profile.name(id), static_cast<int>(frame.kind),
                                profile.text(frame.file), frame.line, profile.text(frame.module));
        }
        for (const uint64_t value : profile.values(index)) {
            line += fmt::format(" {}", value);
        }
        lines.push_back(line);
    }
    return lines;
}

}  // namespace perf_java::test
