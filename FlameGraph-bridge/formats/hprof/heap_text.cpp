#include "formats/hprof/heap_text.h"

#include <fmt/core.h>

#include <algorithm>

#include "formats/hprof/heap_dump.h"
#include "profile/spelling.h"

namespace perf_java::hprof {

void write_sites_text(const Output& output, const Sites& sites, std::string_view date) {
    output(fmt::format("SITES BEGIN (ordered by live bytes) {}\n", date));
    output("          percent          live          alloc'ed  stack class\n");
    output(" rank   self  accum     bytes objs     bytes  objs trace name\n");
    const auto percent = [&](uint64_t bytes) {
        return 100 * static_cast<double>(bytes) /
               static_cast<double>(std::max<uint64_t>(sites.total.live_bytes, 1));
    };
    uint64_t rank = 0;
    uint64_t accumulated = 0;
    for (const auto& [trace, class_signature, counts] : sites.rows) {
        accumulated += counts.live_bytes;
        output(fmt::format("{:5} {:5.2f}% {:5.2f}% {:9} {:4} {:9} {:5} {:5} {}\n", ++rank,
                           percent(counts.live_bytes), percent(accumulated), counts.live_bytes,
                           counts.live_objects, counts.allocated_bytes, counts.allocated_objects, trace,
                           readable_class_name(class_signature, /*raw=*/true)));
    }
    output("SITES END\n");
}

void write_heap_dump_text(const Output& output, const HeapDump& dump, std::string_view date) {
    output(fmt::format("HEAP DUMP BEGIN ({} objects, {} bytes) {}\n", dump.objects, dump.bytes, date));
    dump.write_lines(output);
    output("HEAP DUMP END\n");
}

}  // namespace perf_java::hprof
