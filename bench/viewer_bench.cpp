#include <fmt/core.h>

#include <filesystem>
#include <random>

#include "bench/harness.h"
#include "formats/format.h"
#include "os/error.h"
#include "os/text.h"

namespace perf_java::bench {
namespace {

/// A million samples over ten minutes on 64 threads, in a random tree of 20,000 methods. Each
/// sample's stack is drawn afresh and evenly, which leaves gzip nothing to find and no frame too small to
/// count.
Profile million_samples(size_t nodes) {
    std::mt19937 random{1};
    Profile profile{{{"samples", "samples"}}, Detail::times};
    const auto call = [&](StackId callers) {
        const unsigned method = random() % 20'000;
        const std::string name = fmt::format("com.shop.module{}.service.Handler{}.process{}", method % 40,
                                             method / 10, method % 10);
        return profile.push(callers, profile.intern_frame(name, static_cast<FrameKind>(1 + method % 3)));
    };
    while (profile.stacks().size() <= nodes) {
        StackId stack = random() % profile.stacks().size();
        for (size_t calls = 1 + random() % 8; calls > 0 && profile.stacks().size() <= nodes; --calls) {
            stack = call(stack);
        }
    }
    std::vector<ThreadId> threads(64);
    for (int32_t tid = 0; ThreadId & thread : threads) {
        ++tid;
        thread =
            profile.intern(Thread{1, tid, profile.intern(fmt::format("pool-{}-thread-{}", tid % 4, tid))});
    }
    for (size_t sample = 0; sample < 1'000'000; ++sample) {
        const StackId stack = 1 + (sample < nodes ? sample : random() % nodes);
        const std::chrono::microseconds time{sample * 600 + random() % 600};
        profile.add({stack, threads[random() % threads.size()], time}, 1);
    }
    profile.info.duration = std::chrono::minutes{10};
    return profile;
}

void time_viewer() {
    const TempFolder folder;
    write_profile(million_samples(100'000), output_for(folder / "big.html"));
    fmt::print("A page of 1,000,000 samples and 100,000 nodes: {} bytes\n",
               with_commas(std::filesystem::file_size(folder / "big.html")));
    const Finished timed = run_program({"node", in_checkout("bench/viewer_bench.js"), folder / "big.html"});
    if (timed.status != 0) {
        throw Error{"Timing the page failed", timed.err};
    }
    fmt::print("{}", timed.out);
}

void time_html_of(size_t nodes) {
    const TempFolder folder;
    const std::string folded = folder / "big.folded";
    write_profile(million_samples(nodes), output_for(folded), {.annotate = true});
    std::vector<Contender> writers{
        {"perf-java report",
         [&] { run_or_throw({built("perf-java"), "report", folded, "-o", folder / "a.html"}); }}};
    if (const std::optional<std::string> tree = peer("ASYNC_PROFILER_DIR")) {
        writers.push_back({"async-profiler's converter", [&, jar = *tree + "/build/jar/jfr-converter.jar"] {
                               run_or_throw(
                                   {default_jdk().tool("java"), "-jar", jar, folded, folder / "b.html"});
                           }});
    }
    compare(fmt::format("HTML from {} MB of folded text", std::filesystem::file_size(folded) / 1'000'000),
            writers, 5);
}

void time_html_writing() {
    time_html_of(10'000);
    time_html_of(100'000);
}

const Benchmark viewer_entry{"viewer", time_viewer};
const Benchmark html_entry{"html", time_html_writing};

}  // namespace
}  // namespace perf_java::bench
