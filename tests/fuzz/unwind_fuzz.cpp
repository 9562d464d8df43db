#include <cstdlib>

#include "tests/unwind/walk_garbage.h"

/// Covers the scope decoder, the blob and method readers, the instruction decoder and the walk.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    if (!perf_java::test::GarbageWalk{{reinterpret_cast<const char*>(data), size}}.run()) {
        std::abort();
    }
    return 0;
}
