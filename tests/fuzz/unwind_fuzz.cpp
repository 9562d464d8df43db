#include <cstdlib>

#include "tests/unwind/walk_garbage.h"

/// Covers the scope decoder, the blob and method readers, and each processor's decoder and walk.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    if (!perf_java::test::walks_are_sound({reinterpret_cast<const char*>(data), size})) {
        std::abort();
    }
    return 0;
}
