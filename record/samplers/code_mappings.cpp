#include "record/samplers/code_mappings.h"

#include <unistd.h>

#include <algorithm>

#include "os/clock.h"
#include "os/process_status.h"

namespace perf_java {

std::vector<Mapping> CodeMappings::changes(uint64_t library_pages) {
    const auto start = monotonic_now();
    library_pages = library_pages != 0 ? library_pages : read_library_bytes(pid_) / getpagesize();
    // The code cache grows without a change in that sum, and so does a library that takes another's place.
    if (start < last_read_ + (library_pages != library_pages_ ? 10 * cost_ : 1000 * cost_)) {
        return {};
    }
    std::vector<Mapping> now = read_mappings(pid_).value_or(std::vector<Mapping>{});
    std::vector<Mapping> added;
    std::ranges::copy_if(now, std::back_inserter(added), [&](const Mapping& mapping) {
        const auto before = std::ranges::lower_bound(known_, mapping.start, {}, &Mapping::start);
        return mapping.executable && (before == known_.end() || *before != mapping);
    });
    known_ = std::move(now);
    library_pages_ = library_pages;
    last_read_ = monotonic_now();
    cost_ = last_read_ - start;
    return added;
}

}  // namespace perf_java
