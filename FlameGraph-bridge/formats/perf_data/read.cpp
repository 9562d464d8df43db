#include "formats/perf_data/read.h"

#include "formats/perf_data/layout.h"

namespace perf_java {

bool looks_like_perf_data(std::string_view head) {
    return head.starts_with(perf_data_magic) || head.starts_with(swapped_perf_data_magic) ||
           head.starts_with(old_perf_data_magic);
}

Profile read_perf_data(int fd, PerfStreamOptions options) {
    PerfStream stream{std::move(options)};
    stream.feed_file(fd);
    stream.finish();
    return stream.take();
}

}  // namespace perf_java
