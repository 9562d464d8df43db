#include <cstdlib>

#include "formats/pprof/write.h"
#include "formats/readers.h"
#include "os/child.h"
#include "os/error.h"

namespace {

perf_java::Profile read_bytes(std::string_view bytes) {
    perf_java::Input input{perf_java::memory_file(bytes), "input"};
    return perf_java::read_pprof(input, {.detail = perf_java::Detail::times}).tracks[0];
}

}  // namespace

/// Any bytes are refused or read, and what was read survives being written.
extern "C" int LLVMFuzzerTestOneInput(const uint8_t* data, size_t size) {
    const std::string_view bytes{reinterpret_cast<const char*>(data), size};
    perf_java::looks_like_pprof(bytes);
    perf_java::Profile profile;
    std::string written;
    try {
        profile = read_bytes(bytes);
        written = perf_java::pprof_bytes(profile);
    } catch (const perf_java::Error&) {
        return 0;
    }
    const perf_java::Profile again = read_bytes(written);
    if (again.total() != profile.total() || again.samples().size() > profile.samples().size()) {
        std::abort();
    }
    return 0;
}
