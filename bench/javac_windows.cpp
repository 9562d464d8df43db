#include "bench/javac_windows.h"

#include <cstdlib>
#include <thread>

#include "os/error.h"
#include "os/text.h"

namespace perf_java::bench {

JavacWindows::JavacWindows(const Words& flags)
    : jvm_{default_jdk(), flags + Words{"-Xms1g", "-Xmx1g", "JavacWindows", classes_.path(),
                                        in_checkout("tests/workloads/Split.java"),
                                        in_checkout("tests/workloads/Churn.java")}} {
    throughput(std::chrono::seconds{30});
}

double JavacWindows::throughput(std::chrono::milliseconds length) {
    const size_t start = jvm_.output().size();
    jvm_.type(std::to_string(length.count()) + "\n");
    std::this_thread::sleep_for(length);
    if (!eventually([&] { return contains(jvm_.output().substr(start), "\n"); })) {
        throw Error{"javac does not answer", jvm_.output()};
    }
    return std::stod(jvm_.output().substr(start));
}

double JavacWindows::settled_throughput() {
    throughput(std::chrono::milliseconds{50});
    return throughput(std::chrono::milliseconds{400});
}

int window_pairs(int usual) {
    const char* pairs = std::getenv("BENCH_PAIRS");
    return std::max(parse_integer<int>(pairs != nullptr ? pairs : "").value_or(usual), 2);
}

}  // namespace perf_java::bench
