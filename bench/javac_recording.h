#pragma once

#include <string>

#include "bench/harness.h"

namespace perf_java::bench {

/// About 70,000 samples of JavacLoop.java, from stock perf with frame pointers, and an `unfoldall` map.
/// The JVM has ended, so it takes no time from what is measured. Its map lasts as long as this object.
class JavacRecording : public TempFolder {
public:
    JavacRecording();
    ~JavacRecording();

    std::string data_path() const { return *this / "perf.data"; }

private:
    std::string map_path_;
};

/// Made once, for all the benchmarks of a run.
const JavacRecording& javac_recording();

}  // namespace perf_java::bench
