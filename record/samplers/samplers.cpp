#include "record/samplers/samplers.h"

#include <algorithm>

#include "record/samplers/perf/perf_program.h"
#include "record/samplers/perf/perf_sampler.h"

namespace perf_java {

const Sampler& sampler_for(const RecordOptions& options) {
    static constexpr Sampler samplers[] = {
        {"perf", [](const Event&) { return true; }, need_perf, start_perf_sampler},
    };
    const Sampler& sampler = *std::ranges::find_if(
        samplers, [&](const Sampler& row) { return row.serves(event_named(options.event)); });
    sampler.check();
    return sampler;
}

}  // namespace perf_java
