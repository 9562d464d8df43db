#include <algorithm>

#include "cli/command.h"
#include "cli/output_flags.h"
#include "formats/read_profiles.h"
#include "os/error.h"
#include "record/output_names.h"

namespace perf_java {
namespace {

int report(Arguments arguments) {
    Flags flags{
        "perf-java report [flags] FILE...\n\n"
        "Reads perf.data, JFR (a file or a folder), pprof, `perf script` text, HPROF's text, DTrace stacks\n"
        "or folded stacks, gzipped or not, and merges them. Writes .html, .svg, .txt, .json, .folded,\n"
        ".pb.gz, .jfr or .speedscope.json; by default, a summary on stdout."};
    OutputFlags outputs{flags};
    ReadOptions options;
    std::vector<std::string> events;
    flags.add("event,e", "EVENT", events, "Report only this event of a recording.")
        .add("map", "FILE", options.map_path, "Name the addresses in DTrace stacks from this perf map.");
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

    outputs.write(read_tracks(paths, options));
    return 0;
}

const Command report_command{"report", "Turn recordings into tables, pictures and exports", report};

}  // namespace
}  // namespace perf_java
