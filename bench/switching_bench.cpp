// What recording costs programs that do nothing but switch threads.
#include <fmt/core.h>

#include <list>

#include "bench/running_record.h"

namespace perf_java::bench {
namespace {

/// Each contender has a JVM of its own.
class SwitchingJvms {
public:
    explicit SwitchingJvms(int version) : jdk_{find_jdk(version).value()} {}

    pid_t add(const std::string& name) {
        names_.push_back(name);
        return jvms_.emplace_back(jdk_, Words{in_checkout("tests/workloads/uncompiled/Switching.java")})
            .pid();
    }

    void add_after_recording(const Words& flags) {
        const RunningRecord ends_at_once{add("after record " + join(flags, " ")), flags};
    }

    void compare_at(const std::string& job, const std::string& title) {
        std::vector<Contender> contenders;
        contenders.reserve(jvms_.size());
        for (Workload& jvm : jvms_) {
            contenders.push_back(
                {names_[contenders.size()], [&] {
                     const size_t before = jvm.output().size();
                     jvm.type(job + "\n");
                     eventually([&] { return jvm.output().find("done", before) != std::string::npos; });
                 }});
        }
        for (int warming = 0; warming < 3; ++warming) {
            std::ranges::for_each(contenders, [](const Contender& contender) { contender.run(); });
        }
        compare(fmt::format("{}, on JDK {}", title, jdk_.version), contenders, 11);
    }

private:
    Jdk jdk_;
    std::vector<std::string> names_;
    std::list<Workload> jvms_;
};

void time_yields_after_recording() {
    for (const int version : {21, 25, 27}) {
        SwitchingJvms jvms{version};
        jvms.add("never recorded");
        for (const Words& flags : {Words{"--sampler=auto"}, Words{"--sampler=timer"}, Words{"-e", "alloc"}}) {
            jvms.add_after_recording(flags);
        }
        jvms.compare_at("yield", "5,000,000 yields of 100 virtual threads");
    }
}

void time_recording_of_locks() {
    SwitchingJvms jvms{25};
    jvms.add_after_recording({"-e", "lock"});
    const RunningRecord record{jvms.add("during record -e lock"), {"-e", "lock"}};
    jvms.compare_at("park", "5,000,000 parks that are for no lock");
    jvms.compare_at("fair", "40,000 turns of eight threads at a fair lock");
    jvms.compare_at("yield", "5,000,000 yields of 100 virtual threads");
}

const Benchmark yield_benchmark{"yield", time_yields_after_recording};
const Benchmark locks_benchmark{"locks", time_recording_of_locks};

}  // namespace
}  // namespace perf_java::bench
