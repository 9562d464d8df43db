#include "bench/javac_recording.h"

#include <unistd.h>

#include "os/error.h"
#include "os/output_file.h"

namespace perf_java::bench {

JavacRecording::JavacRecording() {
    Words arguments{"-XX:+PreserveFramePointer",
                    "-XX:+UnlockDiagnosticVMOptions",
                    "-XX:+DebugNonSafepoints",
                    "-Djava.io.tmpdir=" + path(),
                    "JavacLoop",
                    "8",
                    "600"};
    for (const char* name : {"Churn", "JavacLoop", "ManyMethods", "Split", "Stalls"}) {
        arguments.push_back(in_checkout("tests/workloads/") + name + ".java");
    }
    std::string map;
    {
        const Workload jvm{default_jdk(), arguments};
        Background perf{{"perf", "record", "-e", "cpu-clock", "-F", "7000", "-g", "-o", data_path(), "-p",
                         jvm.pid_text(), "--", "sh", "-c", "echo started; read -r line"}};
        perf.wait_for_output("started");
        // By CPU time, so that a busy machine gives as many samples.
        let_run(jvm.pid(), 10);
        perf.type("\n");
        if (perf.child().wait() != 0) {
            throw Error{"perf could not record the JVM", perf.output()};
        }
        run_or_throw({built("perf-java-map"), jvm.pid_text(), "--options", "unfoldall"});
        map_path_ = jvm.map_path();
        map = read_file(map_path_);
    }
    write_file(map_path_, map);
}

JavacRecording::~JavacRecording() {
    unlink(map_path_.c_str());
}

const JavacRecording& javac_recording() {
    static const JavacRecording recording;
    return recording;
}

}  // namespace perf_java::bench
