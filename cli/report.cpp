#include <algorithm>

#include "cli/command.h"
#include "cli/output_flags.h"
#include "formats/read_profiles.h"
#include "os/error.h"
#include "os/short_run.h"
#include "record/output_names.h"

namespace perf_java {
namespace {

constexpr const char* report_help = R"(Usage: perf-java report [flags] FILE...

Examples:
  perf-java report shop.pb.gz                        # print a summary
  perf-java report shop.pb.gz --method Cart.total    # show who calls this method
  perf-java report shop.pb.gz -e wall --view waits   # list the longest waits
  perf-java report shop.pb.gz --thread '^http' --from 14:03:07 --to 14:03:09 -o request.html
  perf-java report app.jfr -e alloc -o alloc.svg     # draw a flame graph from a JFR file
  perf-java report perf.data -o cpu.html             # make a page from perf's recording

Reads recordings, merges them, and writes tables, pictures or other formats. An input may be pprof
(.pb.gz), JFR (a file or a folder), perf.data, the text of `perf script` or of HPROF, DTrace stacks
or folded stacks, gzipped or not. Without -o, it prints a summary.)";

int report(Arguments arguments) {
    Flags flags{report_help};
    ReadOptions options;
    std::vector<std::string> events;
    flags.under("Input")
        .add("event,e", "EVENT", events, "Report only this event of a recording, such as cpu or alloc.")
        .add("map", "FILE", options.map_path, "Name the addresses in DTrace stacks from this perf map.");
    OutputFlags outputs{flags};
    const std::vector<std::string> paths = parse_flags(flags, arguments);
    options.event = only_event(events).value_or("");
    outputs.prepare();
    if (std::ranges::count_if(outputs.outputs(), &Output::is_perf_data) > 0) {
        throw UsageError{"Only `perf-java record` can write a perf.data",
                         "To keep a profile, write a .pb.gz."};
    }
    check_inputs_are_kept(paths, outputs.outputs());
    options.detail = outputs.detail();
    options.needs_lines = !outputs.are_plain_stacks();
    // A filter, or another input, can leave the first track out.
    options.needs_other_tracks = options.needs_lines || paths.size() > 1 || outputs.filter_is_given() ||
                                 std::ranges::any_of(outputs.outputs(), pattern_has_event, &Output::path);
    options.needs_each_thread = options.detail != Detail::totals || !outputs.filter().threads.empty();
    options.placing = outputs.placing();

    tune_malloc_for_short_run();
    outputs.write(read_tracks(paths, options));
    return 0;
}

const Command report_command{"report", report};

}  // namespace
}  // namespace perf_java
